stressrig_library(scenario
  SOURCES json_schema.cpp load.cpp make_plan.cpp node.cpp plan_faults.cpp scenario_shape.cpp
          shape.cpp values.cpp yaml.cpp
  LINKS stressrig_injectors stressrig_detect yaml-cpp::yaml-cpp)
