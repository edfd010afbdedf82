stressrig_library(agent
  SOURCES agent.cpp conductor.cpp job.cpp log_reader.cpp probe_channel.cpp process_table.cpp
          rank.cpp rank_limits.cpp reaper.cpp survey.cpp usage.cpp
  LINKS stressrig_host stressrig_protocol)
