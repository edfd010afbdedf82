if(NOT STRESSRIG_WORKLOAD)
  return()
endif()
find_package(benchmark REQUIRED)
add_executable(read-loop read_loop.cpp)
target_link_libraries(read-loop PRIVATE stressrig_warnings)
add_executable(light-job light_job.cpp)
target_link_libraries(light-job PRIVATE stressrig_probe_headers stressrig_warnings)

add_executable(stressrig-benchmarks
  dump_scale.cpp explain_speed.cpp growth.cpp overhead.cpp scale.cpp
  time_to_verdict.cpp)
target_link_libraries(stressrig-benchmarks PRIVATE
  stressrig_test_support stressrig_workload_parts stressrig_warnings benchmark::benchmark_main)

# Apart, since the tests' support is not optimised, and the linker would take its JSON templates.
add_executable(replay-benchmarks replay_scale.cpp ../tests/support/scratch.cpp)
target_link_libraries(replay-benchmarks PRIVATE
  stressrig_diagnose stressrig_host stressrig_record stressrig_warnings benchmark::benchmark_main)
target_compile_definitions(replay-benchmarks PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")

# Apart, since libtorch would add to the memory that the others measure.
add_executable(check-benchmarks checks.cpp)
target_link_libraries(check-benchmarks PRIVATE stressrig_torch stressrig_warnings re2::re2 benchmark::benchmark_main)
set_target_properties(check-benchmarks light-job read-loop replay-benchmarks stressrig-benchmarks PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(stressrig-benchmarks programs check-benchmarks light-job read-loop
  replay-benchmarks)
