stressrig_library(record
  SOURCES capped_file.cpp file_names.cpp journal_check.cpp json_file.cpp result_reader.cpp
          run_writer.cpp stack_files.cpp stored_run.cpp
  LINKS stressrig_external stressrig_protocol stressrig_secrets)
