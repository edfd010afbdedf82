stressrig_library(gpu_health
  SOURCES gpu_health.cpp
  LINKS stressrig_core)
