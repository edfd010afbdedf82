# Nothing that knows of faults or scenarios may be linked here.
stressrig_library(detect
  SOURCES advice.cpp analysis.cpp catalogue.cpp chain.cpp checkpoint.cpp contention.cpp
          dead_link.cpp deaths.cpp detector.cpp diagnosis.cpp divergence.cpp early_exit.cpp
          errors.cpp gpu_hardware.cpp gpu_memory.cpp growth.cpp hang.cpp job_view.cpp lost_node.cpp
          mismatch.cpp network.cpp node_views.cpp numeric.cpp poor_link.cpp preemption.cpp
          redaction.cpp slow_gpu.cpp slow_storage.cpp standstill.cpp story.cpp straggler.cpp
          symptoms.cpp trend.cpp
  LINKS stressrig_secrets stressrig_signatures)
