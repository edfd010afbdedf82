stressrig_library(agent
  SOURCES agent.cpp conductor.cpp job.cpp rank.cpp rank_limits.cpp reaper.cpp shot.cpp survey.cpp
          user_command.cpp
  LINKS stressrig_monitor)
