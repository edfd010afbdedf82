stressrig_library(dumps
  SOURCES dump.cpp dump_files.cpp dump_merger.cpp pickle.cpp
  LINKS stressrig_core stressrig_model stressrig_waits re2::re2)
