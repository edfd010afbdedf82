# Built in, so that detectors cannot differ between two installations of one version.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS signatures.yaml)
file(READ signatures.yaml signatures)
file(CONFIGURE OUTPUT built_in_signatures.inc CONTENT "R\"yaml(@signatures@)yaml\"\n" @ONLY)

stressrig_library(signatures
  SOURCES advice.cpp line_filter.cpp redaction.cpp signatures.cpp symptoms.cpp
  LINKS stressrig_core stressrig_model stressrig_secrets stressrig_yaml re2::re2)
target_include_directories(stressrig_signatures PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
install(FILES signatures.yaml DESTINATION share/stressrig)
