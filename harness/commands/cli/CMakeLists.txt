add_executable(stressrig
  baseline_keeper.cpp completion.cpp diagnosis_grammar.cpp diff_command.cpp doctor_command.cpp
  explain_command.cpp explore_command.cpp grammar.cpp lint_command.cpp list_command.cpp main.cpp
  man_page.cpp reference.cpp report_command.cpp run_command.cpp run_grammar.cpp run_settings.cpp
  score_command.cpp selection.cpp suite_files.cpp validate_command.cpp validate_grammar.cpp)
target_link_libraries(stressrig PRIVATE
  stressrig_agent stressrig_baseline stressrig_checks stressrig_core stressrig_detectors
  stressrig_explain stressrig_explore stressrig_host stressrig_html stressrig_injectors
  stressrig_judge stressrig_launch stressrig_logs stressrig_model stressrig_network
  stressrig_record stressrig_report stressrig_run stressrig_scenario stressrig_score
  stressrig_secrets stressrig_slurm stressrig_validate stressrig_watch stressrig_yaml
  stressrig_warnings CLI11::CLI11)
add_dependencies(stressrig stressrig_probe)

install(TARGETS stressrig RUNTIME DESTINATION bin)
