stressrig_library(protocol SOURCES frames.cpp link.cpp LINKS stressrig_injectors)
