stressrig_library(protocol
  SOURCES frames.cpp link.cpp pieces.cpp
  LINKS stressrig_core stressrig_injectors stressrig_model)
