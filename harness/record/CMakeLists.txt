stressrig_library(record SOURCES run_writer.cpp stored_run.cpp LINKS stressrig_detect stressrig_protocol)
