# shellcheck shell=bash
# Compiler, libraries and libtorch from conda-forge.

conda_tool() {
  local tool
  for tool in micromamba "${MAMBA_EXE-}" mamba conda "${CONDA_EXE-}"; do
    if [[ -n $tool ]] && command -v "$tool"; then return; fi
  done
  return 1
}

create_conda_environment() {
  local tool
  tool=$(conda_tool) || fail "this needs micromamba, mamba or conda in PATH"
  printf '%s\n' "$2" >"$1.yml"
  # The override lets the CUDA flavour install on a machine with no driver, such as a login node.
  CONDA_OVERRIDE_CUDA=12.9 CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} \
    "$tool" env create --quiet --prefix "$1" --file "$1.yml" </dev/null ||
    fail "$tool could not create the environment of $1.yml; its reason is above"
}

# The text of environment.yml for a flavour.
conda_recipe() {
  if [[ $1 == cpu ]]; then cat "$root/environment.yml"; else grep -v -e '- libtorch=' "$root/environment.yml"; fi
  [[ $1 != cuda ]] || grep -e '^  - ' "$root/tools/cuda-packages.yml"
}

# use_conda FLAVOUR: puts the tools in PATH, and sets `configure` to CMake's arguments.
use_conda() {
  cached "$1" "$(conda_recipe "$1")" create_conda_environment
  export CONDA_PREFIX=$folder PATH=$folder/bin:$PATH
  # What an activated environment or a loaded module left would mix its libraries with ours.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH CMAKE_PREFIX_PATH
  configure=(--preset conda)
  [[ $1 == harness ]] || configure+=("-DLibTorch_ROOT=$folder")
}
