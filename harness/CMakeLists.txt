# In the order of the pipeline. docs/architecture.md describes the stages.
add_subdirectory(model)
add_subdirectory(scenario)
add_subdirectory(observe)
add_subdirectory(diagnose)
add_subdirectory(record)
add_subdirectory(report)
add_subdirectory(cluster)
add_subdirectory(commands)
