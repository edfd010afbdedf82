stressrig_library(monitor
  SOURCES activity_meter.cpp casting.cpp cpu_meter.cpp describe_host.cpp gpu_meter.cpp
          link_meter.cpp log_reader.cpp monitor.cpp native_stack.cpp outer_cgroups.cpp
          probe_channel.cpp process_table.cpp progress_pattern.cpp python_lines.cpp
          python_stacks.cpp rank_monitor.cpp stacks.cpp step_reader.cpp
          reporter.cpp usage.cpp
  LINKS stressrig_gpu stressrig_network stressrig_protocol stressrig_secrets stressrig_slurm re2::re2)
