stressrig_library(baseline
  SOURCES baseline.cpp changes.cpp error_summary.cpp stacks_page.cpp store.cpp
  LINKS stressrig_core stressrig_judge stressrig_record stressrig_report stressrig_signatures)
