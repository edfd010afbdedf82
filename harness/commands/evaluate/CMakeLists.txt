add_subdirectory(baseline)
add_subdirectory(score)
add_subdirectory(explore)
