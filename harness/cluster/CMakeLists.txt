add_subdirectory(protocol)
add_subdirectory(agent)
add_subdirectory(launch)
