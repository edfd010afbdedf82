# The build must refuse each way of letting the monitor or a detector know the injected faults.
file(CONFIGURE OUTPUT layers_settings.cmake CONTENT [[
set(CMAKE_C_COMPILER "@CMAKE_C_COMPILER@" CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER "@CMAKE_CXX_COMPILER@" CACHE FILEPATH "")
set(CMAKE_PREFIX_PATH "@CMAKE_PREFIX_PATH@" CACHE STRING "")
set(STRESSRIG_WORKLOAD OFF CACHE BOOL "")
]] @ONLY)

function(build_refuses name target file line error)
  add_test(NAME Layers.${name} COMMAND "${CMAKE_COMMAND}"
    "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/layers/${name}"
    "-DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/layers_settings.cmake" "-DGENERATOR=${CMAKE_GENERATOR}"
    "-DTARGET=${target}" "-DFILE=${file}" "-DLINE=${line}" "-DERROR=${error}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/layers_test.cmake")
  set_tests_properties(Layers.${name} PROPERTIES LABELS quick)
endfunction()

build_refuses(TheMonitorCannotIncludeAnInjector stressrig_observe
  harness/observe/monitor.cpp [[#include "injectors/fault.h"]]
  "monitor.cpp includes injectors/fault.h")
build_refuses(ADetectorCannotIncludeAnInjector stressrig_detectors
  harness/diagnose/detectors/hang.cpp [[#include <injectors/catalogue.h>]]
  "hang.cpp includes injectors/catalogue.h")
build_refuses(ARelativeIncludeIsCheckedToo stressrig_detectors
  harness/diagnose/detectors/hang.cpp [[#include "../../../injectors/fault.h"]]
  "hang.cpp includes injectors/fault.h")
build_refuses(TheMonitorCannotLinkTheInjectorsIndirectly stressrig_observe
  harness/observe/CMakeLists.txt "target_link_libraries(stressrig_observe PUBLIC stressrig_protocol)"
  "must not link injectors/.*stressrig_observe -> stressrig_protocol -> stressrig_injectors")
