stressrig_library(report SOURCES live_view.cpp summary.cpp terminal.cpp timeline.cpp LINKS stressrig_record)
