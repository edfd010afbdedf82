stressrig_library(record
  SOURCES capped_file.cpp file_names.cpp run_writer.cpp stored_run.cpp
  LINKS stressrig_detect stressrig_protocol)
