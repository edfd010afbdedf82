stressrig_library(secrets
  SOURCES forms.cpp names.cpp scenario_secrets.cpp secrets.cpp
  LINKS stressrig_core stressrig_yaml re2::re2)
