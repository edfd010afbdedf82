stressrig_library(host
  SOURCES cgroup.cpp enforcer.cpp host.cpp installation.cpp leftovers.cpp own_cgroup.cpp
          own_mounts.cpp owned_folder.cpp systemd_scope.cpp
  LINKS stressrig_core stressrig_probe_headers)
set_source_files_properties(installation.cpp PROPERTIES
  COMPILE_DEFINITIONS STRESSRIG_VERSION="${PROJECT_VERSION}")
