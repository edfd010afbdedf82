stressrig_library(explain
  SOURCES explanation.cpp log_source.cpp scanner.cpp text_report.cpp
  LINKS stressrig_judge stressrig_report stressrig_signatures ZLIB::ZLIB)
