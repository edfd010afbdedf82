stressrig_library(watch
  SOURCES feed.cpp recorder.cpp relay.cpp streams.cpp watch.cpp
  LINKS stressrig_judge stressrig_monitor stressrig_page)
