stressrig_library(baseline
  SOURCES baseline.cpp changes.cpp stacks_page.cpp store.cpp testimony.cpp
  LINKS stressrig_judge stressrig_report)
