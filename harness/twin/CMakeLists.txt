stressrig_library(twin SOURCES outputs.cpp weights.cpp LINKS stressrig_scenario)
