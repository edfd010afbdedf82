stressrig_library(validate
  SOURCES catalogue.cpp check_requests.cpp compare.cpp dispatcher.cpp expectations.cpp
          inventories.cpp junit.cpp merge.cpp page.cpp pairing.cpp profile.cpp prometheus.cpp
          self_test.cpp session.cpp stored.cpp summary.cpp text_report.cpp tournament.cpp
          validate.cpp validation.cpp
  LINKS stressrig_checks stressrig_core stressrig_host stressrig_html stressrig_launch
        stressrig_network stressrig_record stressrig_report stressrig_yaml)
