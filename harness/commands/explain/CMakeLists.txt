stressrig_library(explain
  SOURCES explanation.cpp text_report.cpp
  LINKS stressrig_core stressrig_diagnose stressrig_logs stressrig_record stressrig_report
        stressrig_secrets stressrig_signatures)
