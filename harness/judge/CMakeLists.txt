stressrig_library(judge
  SOURCES expectations.cpp fingerprint.cpp history.cpp judge.cpp recovery_log.cpp
  LINKS stressrig_record stressrig_scenario)
