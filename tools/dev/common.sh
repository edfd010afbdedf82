# shellcheck shell=bash
# Settings and helpers for all parts of ./dev.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/stressrig
build_dir=$(realpath -m -- "${STRESSRIG_BUILD_DIR:-$root/build}")

# Standard output belongs to the program that ./dev runs.
say() { printf 'dev: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 2
}

have() { command -v "$1" >/dev/null; }

flavour() {
  case ${STRESSRIG_FLAVOUR-} in
    cpu | cuda | harness) echo "$STRESSRIG_FLAVOUR" ;;
    "") if [[ -e /proc/driver/nvidia/version || -e /usr/lib/wsl/lib/libcuda.so.1 ]]; then echo cuda; else echo cpu; fi ;;
    *) fail "STRESSRIG_FLAVOUR is '$STRESSRIG_FLAVOUR'; expected cpu, cuda or harness" ;;
  esac
}

# with_lock FILE COMMAND...: two runs of ./dev take turns at the same folder.
with_lock() {
  mkdir -p -- "$(dirname -- "$1")"
  {
    # Some cluster file systems have no locks.
    flock 9 2>/dev/null || true
    "${@:2}" 9>&-
  } 9>"$1"
}

# cached NAME RECIPE MAKER: sets `folder` to one in the cache that `MAKER FOLDER RECIPE` has filled.
# Its name holds a hash of RECIPE, so checkouts share it for as long as they want the same.
cached() {
  folder=$cache/envs/$1-$(sha256sum <<<"$2" | cut -c1-10)
  [[ -e $folder/.complete ]] || with_lock "$folder.lock" fill_once "$@"
}

fill_once() {
  [[ ! -e $folder/.complete ]] || return 0
  say "setting up $folder, which is done only once"
  rm -rf -- "$folder"
  "$3" "$folder" "$2" >&2
  touch -- "$folder/.complete"
}
