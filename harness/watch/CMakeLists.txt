stressrig_library(watch
  SOURCES feed.cpp memory_access.cpp output_file.cpp recorder.cpp relay.cpp streams.cpp task.cpp
          warnings.cpp watch.cpp
  LINKS stressrig_gather stressrig_monitor stressrig_network stressrig_slurm)
