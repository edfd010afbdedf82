stressrig_library(launch
  SOURCES agent_commands.cpp fleet.cpp launch_settings.cpp starter.cpp
  LINKS stressrig_core stressrig_host stressrig_model stressrig_network stressrig_protocol
        stressrig_secrets stressrig_slurm)
