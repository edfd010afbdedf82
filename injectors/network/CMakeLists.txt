stressrig_library(network
  SOURCES simulated_node.cpp switch.cpp
  LINKS stressrig_core stressrig_host stressrig_injectors stressrig_observe)
