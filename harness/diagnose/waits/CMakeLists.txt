stressrig_library(waits
  SOURCES histories.cpp wait_graph.cpp waits.cpp
  LINKS stressrig_core stressrig_model stressrig_secrets)
