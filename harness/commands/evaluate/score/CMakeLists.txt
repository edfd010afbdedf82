stressrig_library(score
  SOURCES score_report.cpp scoreboard.cpp scoring.cpp thresholds.cpp truth.cpp
  LINKS stressrig_core stressrig_detectors stressrig_diagnose stressrig_external
        stressrig_injectors stressrig_record stressrig_report stressrig_yaml)
