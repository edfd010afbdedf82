stressrig_library(agent
  SOURCES agent.cpp conductor.cpp errands.cpp grounds.cpp job.cpp rank.cpp rank_limits.cpp
          reaper.cpp shot.cpp simulation.cpp survey.cpp user_command.cpp
  LINKS stressrig_core stressrig_gpu stressrig_host stressrig_injectors stressrig_model
        stressrig_network stressrig_observe stressrig_protocol stressrig_secrets stressrig_slurm)
