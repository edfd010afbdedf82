# shellcheck shell=bash
# The Python frameworks of workloads/stacks, each in an environment of its own.

# Tells the tests where each environment is. Without one they use python3, and skip what it lacks.
use_stacks() {
  local recipe name
  if ! conda_tool >/dev/null; then
    say "no micromamba, mamba or conda is in PATH, so only the frameworks that python3 has are tested"
    return
  fi
  for recipe in "$root"/tools/stacks/*.yml; do
    name=$(basename -- "$recipe" .yml)
    cached "stack-$name" "$(cat "$recipe")" create_conda_environment
    export "STRESSRIG_TEST_STACK_${name^^}=$folder"
  done
}
