stressrig_library(explore
  SOURCES base_scenario.cpp explorer.cpp shrink.cpp
  LINKS stressrig_core stressrig_host stressrig_injectors stressrig_run stressrig_scenario
        stressrig_secrets stressrig_yaml)
