stressrig_library(logs
  SOURCES log_source.cpp scanner.cpp
  LINKS stressrig_core stressrig_secrets stressrig_signatures ZLIB::ZLIB)
