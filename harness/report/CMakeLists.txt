stressrig_library(report
  SOURCES junit.cpp live_view.cpp markdown.cpp markup.cpp suite.cpp summary.cpp terminal.cpp
          timeline.cpp wording.cpp
  LINKS stressrig_record pugixml::pugixml)
