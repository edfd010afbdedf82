# Adds LINE to FILE in a copy of the sources, and checks that the build of TARGET stops with ERROR.
cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE "${SCRATCH}")
foreach(part CMakeLists.txt cmake core docs gpu harness injectors packaging probe scenarios workloads)
  file(COPY "${SOURCE}/${part}" DESTINATION "${SCRATCH}")
endforeach()

function(build target)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" --build "${SCRATCH}/build" --target ${target}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  set(status "${status}" PARENT_SCOPE)
  set(output "${output}" PARENT_SCOPE)
endfunction()

execute_process(
  COMMAND "${CMAKE_COMMAND}" -S "${SCRATCH}" -B "${SCRATCH}/build" -C "${SETTINGS}" -G "${GENERATOR}"
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
build(layers)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The unchanged sources were refused:\n${output}")
endif()

file(APPEND "${SCRATCH}/${FILE}" "${LINE}\n")
build(${TARGET})
if(status EQUAL 0 OR NOT output MATCHES "${ERROR}")
  message(FATAL_ERROR "Expected the build to fail with '${ERROR}'. It exited with ${status}:\n${output}")
endif()
file(REMOVE_RECURSE "${SCRATCH}")
