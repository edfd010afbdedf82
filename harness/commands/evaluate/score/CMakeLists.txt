stressrig_library(score
  SOURCES ground_truth.cpp score_report.cpp scoreboard.cpp scoring.cpp thresholds.cpp
  LINKS stressrig_core stressrig_detectors stressrig_diagnose stressrig_external
        stressrig_injectors stressrig_record stressrig_report stressrig_yaml)
