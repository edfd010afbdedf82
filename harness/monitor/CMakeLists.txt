stressrig_library(monitor
  SOURCES casting.cpp describe_host.cpp log_reader.cpp monitor.cpp outer_cgroups.cpp probe_channel.cpp
          process_table.cpp progress_pattern.cpp rank_monitor.cpp usage.cpp
  LINKS stressrig_host stressrig_protocol re2::re2)
