#include "core/host/own_mounts.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "core/error.h"
#include "core/files.h"

namespace stressrig {

void enter_own_mounts() {
  if (unshare(CLONE_NEWNS) != 0) {
    const uid_t user = geteuid();
    const gid_t group = getegid();
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) throw_errno("cannot make a mount namespace");
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/uid_map", fmt::format("{0} {0} 1", user));
    write_setting("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
  }
  // Without this, new mounts would propagate to the host.
  if (mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) {
    throw_errno("cannot detach the mount namespace from the host's");
  }
}

void enter_private_shm(Bytes size) {
  enter_own_mounts();
  const std::string options = fmt::format("size={},mode=1777", size.count);
  if (mount("tmpfs", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, options.c_str()) != 0) {
    throw_errno("cannot mount a private /dev/shm");
  }
}

}  // namespace stressrig
