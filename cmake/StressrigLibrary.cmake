add_library(stressrig_warnings INTERFACE)
# Designated initialisers leave members at their defaults on purpose.
target_compile_options(stressrig_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers
  $<$<BOOL:${STRESSRIG_WERROR}>:-Werror>)

# stressrig_library(NAME SOURCES ... LINKS ...) makes the static library stressrig_NAME.
# Without SOURCES it is a library of headers.
function(stressrig_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  if(NOT arg_SOURCES)
    add_library(stressrig_${name} INTERFACE)
    target_link_libraries(stressrig_${name} INTERFACE ${arg_LINKS})
    return()
  endif()
  add_library(stressrig_${name} STATIC ${arg_SOURCES})
  target_include_directories(stressrig_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(stressrig_${name} PUBLIC ${arg_LINKS} PRIVATE stressrig_warnings)
endfunction()
