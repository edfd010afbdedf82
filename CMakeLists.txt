cmake_minimum_required(VERSION 3.22)
project(stressrig VERSION 0.1.0 LANGUAGES C CXX)

option(STRESSRIG_WORKLOAD "Build stressrig-workload, which needs libtorch" ON)
option(STRESSRIG_TESTS "Build the tests and benchmarks" OFF)
option(STRESSRIG_SANITIZERS "Build with sanitizers, and the fuzzers and property tests; needs Clang" OFF)
option(STRESSRIG_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Most of a compiler's time goes to the libraries' headers, so each target is compiled as one unit.
option(CMAKE_UNITY_BUILD "Compile the sources of each target as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The build folder is laid out like an installation, so that the programs find each other alike.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/stressrig")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/scenarios" "${PROJECT_BINARY_DIR}/share/stressrig/scenarios" SYMBOLIC)

# The programs keep the libraries that they were built with, whatever LD_LIBRARY_PATH says.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_link_options(-Wl,--disable-new-dtags)

# All but the workload.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME harness)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(StressrigLibrary)
include(Dependencies)
include(Layers)
if(STRESSRIG_SANITIZERS)
  include(Sanitizers)
endif()

add_subdirectory(core)
add_subdirectory(gpu)
add_subdirectory(probe)
add_subdirectory(workloads)
add_subdirectory(injectors)
add_subdirectory(harness)
add_subdirectory(packaging)
stressrig_forbid_links(
  FROM harness/observe harness/diagnose harness/record harness/commands/watch TO injectors
  BECAUSE "a diagnosis must not know which fault was injected")
stressrig_forbid_links(FROM harness/observe harness/diagnose TO harness/record
  BECAUSE "a run's folder holds the injected faults")
stressrig_enforce_layers()

add_custom_target(programs)
add_dependencies(programs stressrig man-page)
if(STRESSRIG_WORKLOAD)
  add_dependencies(programs stressrig-workload)
endif()

if(STRESSRIG_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
if(STRESSRIG_SANITIZERS)
  enable_testing()
  add_subdirectory(tests/sanitized)
endif()
