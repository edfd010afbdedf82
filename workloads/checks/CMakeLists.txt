stressrig_library(checks
  SOURCES device_memory.cpp gpu_inventory.cpp host_memory.cpp inventory.cpp nccl_log.cpp
          processor.cpp product_proof.cpp serve.cpp storage.cpp sweep.cpp
  LINKS stressrig_core stressrig_gpu stressrig_gpu_health stressrig_model Threads::Threads)
