stressrig_library(yaml SOURCES node.cpp shape.cpp yaml.cpp LINKS stressrig_core yaml-cpp::yaml-cpp)
