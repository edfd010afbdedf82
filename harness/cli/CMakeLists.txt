add_executable(stressrig
  completion.cpp doctor_command.cpp explain_command.cpp explore_command.cpp lint_command.cpp
  list_command.cpp main.cpp man_page.cpp run_command.cpp run_settings.cpp score_command.cpp
  selection.cpp)
target_link_libraries(stressrig PRIVATE
  stressrig_agent stressrig_explain stressrig_explore stressrig_report stressrig_score
  stressrig_watch stressrig_warnings CLI11::CLI11)
add_dependencies(stressrig stressrig_probe)

install(TARGETS stressrig RUNTIME DESTINATION bin)
