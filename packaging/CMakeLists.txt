# What is installed beside the programs.

set(man_page "${PROJECT_BINARY_DIR}/share/man/man1/stressrig.1")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/man/man1")
add_custom_command(OUTPUT "${man_page}" COMMAND stressrig __man > "${man_page}" DEPENDS stressrig)
add_custom_target(man-page ALL DEPENDS "${man_page}")
install(FILES "${man_page}" DESTINATION share/man/man1)

install(FILES completion/stressrig.bash DESTINATION share/bash-completion/completions RENAME stressrig)
install(FILES completion/stressrig.zsh DESTINATION share/zsh/site-functions RENAME _stressrig)
install(FILES completion/stressrig.fish DESTINATION share/fish/vendor_completions.d)

install(DIRECTORY ../examples ../scenarios DESTINATION share/stressrig PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../workloads/stacks DESTINATION share/stressrig/workloads PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../docs DESTINATION share/doc/stressrig)
install(FILES ../results/README.md DESTINATION share/doc/stressrig/results)
install(FILES ../README.md ../LICENSE DESTINATION share/doc/stressrig)
