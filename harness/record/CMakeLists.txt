stressrig_library(record
  SOURCES capped_file.cpp file_names.cpp fingerprint.cpp journal_check.cpp json_file.cpp
          result_reader.cpp run_writer.cpp stack_files.cpp stored_run.cpp
  LINKS stressrig_core stressrig_detectors stressrig_model stressrig_secrets stressrig_signatures
        stressrig_yaml)
