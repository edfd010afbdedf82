stressrig_library(injectors
  SOURCES break_pipe.cpp catalogue.cpp corrupt_read.cpp file_fault.cpp kill.cpp leak.cpp
          memory_pressure.cpp planned_fault.cpp read_error.cpp
  LINKS stressrig_core stressrig_probe_headers)
