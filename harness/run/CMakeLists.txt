stressrig_library(run SOURCES controller.cpp preflight.cpp LINKS stressrig_external stressrig_judge stressrig_launch)
