stressrig_library(protocol
  SOURCES file_chunks.cpp frames.cpp link.cpp
  LINKS stressrig_core stressrig_injectors stressrig_model)
