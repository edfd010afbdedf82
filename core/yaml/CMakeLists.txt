stressrig_library(yaml
  SOURCES error_list.cpp node.cpp shape.cpp yaml.cpp
  LINKS stressrig_core yaml-cpp::yaml-cpp)
