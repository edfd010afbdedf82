stressrig_library(watch
  SOURCES feed.cpp job_ender.cpp shared_standstill.cpp gather.cpp parent_access.cpp merge.cpp output_file.cpp recorder.cpp relay.cpp
          shared_run.cpp streams.cpp task.cpp warnings.cpp watch.cpp
  LINKS stressrig_core stressrig_detectors stressrig_diagnose stressrig_host stressrig_html
        stressrig_model stressrig_observe stressrig_probe_headers stressrig_record stressrig_report
        stressrig_signatures stressrig_slurm stressrig_yaml)
