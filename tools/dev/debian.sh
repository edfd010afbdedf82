# shellcheck shell=bash
# Packages of Debian and Ubuntu, unpacked into a folder. That needs no root and changes no system.

system_name() { grep '^PRETTY_NAME=' /etc/os-release; }

# Prints those of its arguments that are not installed.
missing_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      echo "$package"
  done
}

# unpack_packages FOLDER STATUS PACKAGE...: also all that they need, except what the dpkg status
# file STATUS lists.
unpack_packages() {
  local target=$1 apt=$1/.apt archive name
  # Some packages still put their files in /bin and /lib.
  for name in bin sbin lib lib64; do
    mkdir -p -- "$target/usr/$name"
    ln -s "usr/$name" "$target/$name"
  done
  mkdir -p -- "$apt/lists/partial" "$apt/archives/partial"
  cat >"$apt/settings" <<END
Dir::State::Lists "$apt/lists";
Dir::State::status "$2";
Dir::Cache "$apt";
Debug::NoLocking "true";
APT::Sandbox::User "root";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
  apt-get -c "$apt/settings" -qq update || fail "apt-get could not read the lists of packages"
  apt-get -c "$apt/settings" -qq install --download-only --no-install-recommends "${@:3}" ||
    fail "apt-get could not download ${*:3}; its reason is above"
  for archive in "$apt"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$archive" | tar -x --keep-directory-symlink --no-same-owner -C "$target"
  done
  rm -rf -- "$apt"
}

# For `cached`. The recipe's first line names the system, and each further line a package.
unpack_beside_system() {
  local packages link
  mapfile -t packages < <(tail -n +2 <<<"$2")
  unpack_packages "$1" /var/lib/dpkg/status "${packages[@]}"
  # A -dev package links to its library, which was not unpacked if the system has it.
  while IFS= read -r -d '' link; do
    cp -an -- "${link#"$1"}".* "$(dirname -- "$link")" 2>/dev/null || true
  done < <(find "$1" -xtype l -name 'lib*.so' -print0)
}

# use_packages NAME PACKAGE...: puts those that the system lacks within reach, and sets `folder` to
# their root. That is empty if it lacks none.
use_packages() {
  local missing libraries
  missing=$(missing_packages "${@:2}")
  folder=
  [[ -n $missing ]] || return 0
  cached "$1" "$(system_name && echo "$missing")" unpack_beside_system
  libraries=$folder/usr/lib/$(uname -m)-linux-gnu
  export PATH=$folder/usr/bin:$PATH PKG_CONFIG_PATH=$libraries/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
