stressrig_library(run
  SOURCES controller.cpp preflight.cpp sequencer.cpp session.cpp supervisor.cpp twin.cpp
  LINKS stressrig_core stressrig_diagnose stressrig_external stressrig_host stressrig_html
        stressrig_injectors stressrig_judge stressrig_launch stressrig_model stressrig_protocol
        stressrig_record stressrig_scenario stressrig_secrets stressrig_slurm stressrig_yaml)

add_subdirectory(judge)
