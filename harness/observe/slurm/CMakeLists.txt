stressrig_library(slurm
  SOURCES allocation.cpp host_list.cpp job_facts.cpp
  LINKS stressrig_core stressrig_model re2::re2)
