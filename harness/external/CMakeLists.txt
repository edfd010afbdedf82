stressrig_library(external
  SOURCES detector_process.cpp external_detectors.cpp
  LINKS stressrig_detect)
