# Nothing that knows of faults or scenarios may be linked here.
stressrig_library(detect
  SOURCES advice.cpp analysis.cpp catalogue.cpp deaths.cpp detector.cpp diagnosis.cpp
          early_exit.cpp errors.cpp growth.cpp job_view.cpp symptoms.cpp trend.cpp
  LINKS stressrig_signatures)
