# shellcheck shell=bash
# Tests on cgroup v2, in a virtual machine with Debian's kernel and systemd. The processor is
# emulated, so this needs neither root nor KVM. The guest has no network and only reads our files.

guest_packages=(linux-image-amd64 systemd dbus dbus-user-session libpam-systemd busybox bash
  coreutils findutils grep util-linux mount libc-bin)

# For `cached`: makes FOLDER/kernel, and FOLDER/root.cpio with the whole system.
make_guest_image() {
  local tree=$1/tree packages
  mapfile -t packages < <(tail -n +2 <<<"$2")
  unpack_packages "$tree" /dev/null "${packages[@]}"
  mv -- "$tree"/boot/vmlinuz-* "$1/kernel"
  # The emulator takes its time to unpack, so keep only the modules for sharing folders.
  find "$tree/usr/lib/modules" -name '*.ko*' ! -path '*/9p/*' ! -path '*/drivers/virtio/*' \
    ! -name 'netfs.*' ! -name 'fscache.*' -delete
  rm -rf -- "${tree:?}"/{boot,usr/share/{doc,info,locale,man}}
  archive_for_kernel "$tree" >"$1/root.cpio"
  rm -rf -- "$tree"
}

archive_for_kernel() { (cd "$1" && find . | busybox cpio -o -H newc -R 0:0 2>/dev/null); }

# Prints the folders that the programs and tests need, less those inside another.
shared_folders() {
  local setting
  {
    printf '%s\n' "$root" "$build_dir"
    [[ $(toolchain) != conda ]] || echo "$CONDA_PREFIX"
    for setting in "${configure[@]}"; do
      [[ $setting != -D@(LibTorch_ROOT|CMAKE_PREFIX_PATH)=/* ]] || sed 's/^[^=]*=//; s|/torch$||' <<<"$setting"
    done
  } | sed 's|$|/|' | LC_ALL=C sort -u | awk 'NR == 1 || index($0, kept) != 1 { print kept = $0 }'
}

test_on_cgroup2() {
  local image path shares=() work=$build_dir/guest
  grep -q '^ID=debian' /etc/os-release && [[ $(uname -m) == x86_64 ]] ||
    fail "the cgroup2 tests take their kernel and QEMU from Debian on x86-64, which this host is not"
  build all
  use_packages qemu qemu-system-x86 busybox
  if [[ -n $folder ]]; then
    export QEMU_MODULE_DIR=$folder/usr/lib/x86_64-linux-gnu/qemu
    shares=(-L "$folder/usr/share/qemu" -L "$folder/usr/share/seabios")
  fi
  cached guest "$(system_name && printf '%s\n' "${guest_packages[@]}")" make_guest_image
  image=$folder

  rm -rf -- "$work"
  mkdir -p -- "$work/tree"
  install -m 755 "$root/tests/guest/init.sh" "$work/tree/init"
  install -m 755 "$root/tests/guest/cases.sh" "$work/tree/cases"
  printf 'build=%q\nchosen=%q\n' "$build_dir" "$*" >"$work/tree/settings"
  { echo /usr/lib/x86_64-linux-gnu && shared_folders; } >"$work/tree/shares"
  local count=0
  while IFS= read -r path; do
    shares+=(-virtfs "local,path=${path//,/,,},mount_tag=share$((count++)),security_model=none,readonly=on,multidevs=remap")
  done <"$work/tree/shares"
  { cat "$image/root.cpio" && archive_for_kernel "$work/tree"; } >"$work/initrd"

  timeout --foreground 1h qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 4G -nodefaults -nic none \
    -display none -no-reboot -serial stdio "${shares[@]}" -kernel "$image/kernel" -initrd "$work/initrd" \
    -append "console=ttyS0 loglevel=1 panic=-1 mitigations=off cgroup_no_v1=all" </dev/null |
    tee "$work/console.log"
  rm -- "$work/initrd"
  grep -q '^guest: every case passed' "$work/console.log" || {
    say "the cgroup2 tests failed; the guest's console is in $work/console.log"
    return 1
  }
}
