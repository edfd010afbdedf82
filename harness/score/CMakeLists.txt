stressrig_library(score
  SOURCES score_report.cpp scoreboard.cpp scoring.cpp thresholds.cpp truth.cpp
  LINKS stressrig_external stressrig_judge stressrig_report)
