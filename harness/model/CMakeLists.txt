stressrig_library(model
  LINKS stressrig_core stressrig_gpu_health)
