stressrig_library(launch
  SOURCES agent_commands.cpp fleet.cpp launch_settings.cpp starter.cpp
  LINKS stressrig_host stressrig_network stressrig_protocol stressrig_secrets stressrig_slurm)
