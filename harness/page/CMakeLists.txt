set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS style.css)
file(READ style.css style)
file(CONFIGURE OUTPUT style.inc CONTENT "R\"css(@style@)css\"\n" @ONLY)

stressrig_library(page
  SOURCES chart.cpp curve.cpp document.cpp index_page.cpp lanes.cpp logs.cpp plots.cpp run_page.cpp
  LINKS stressrig_judge stressrig_report)
target_include_directories(stressrig_page PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
