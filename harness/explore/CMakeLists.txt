stressrig_library(explore
  SOURCES base.cpp explorer.cpp shrink.cpp
  LINKS stressrig_run)
