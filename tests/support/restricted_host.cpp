#include "tests/support/restricted_host.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <vector>

#include "core/error.h"
#include "core/host/own_cgroup.h"

namespace stressrig::test {
namespace {

// From 424 on, all architectures number their calls alike, and all are later than Linux 4.18.
constexpr uint32_t kFirstCallAfter418 = 424;
constexpr uint32_t kClone3 = 435;
constexpr uint32_t kPidfdGetfd = 438;

struct Denial {
  /// BPF_JEQ for this call alone, BPF_JGE for all from it on.
  uint16_t test;
  uint32_t call;
  uint32_t error;
};

void deny(const std::vector<Denial>& denials) {
  std::vector<sock_filter> code{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  for (const auto& [test, call, error] : denials) {
    code.push_back({static_cast<uint16_t>(BPF_JMP | test | BPF_K), 0, 1, call});
    code.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | error});
  }
  code.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  const sock_fprog program{static_cast<uint16_t>(code.size()), code.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    throw_errno("cannot filter system calls");
  }
}

/// In a mount namespace of this process's own. Only root may write to cgroups in the first place.
void make_cgroups_read_only() {
  const auto cgroup = own_cgroup();
  if (geteuid() != 0 || !cgroup || access(cgroup->folder.c_str(), W_OK) != 0) return;
  if (unshare(CLONE_NEWNS) != 0 ||
      mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      mount(nullptr, cgroup->mount.c_str(), nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr) !=
          0) {
    throw_errno("cannot make {} read-only", cgroup->mount.string());
  }
}

}  // namespace

void restrict_to(HostKind kind) {
  if (kind == HostKind::this_host) return;
  // systemd would hand out a cgroup.
  setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/dev/null", 1);
  setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/dev/null", 1);
  if (kind == HostKind::container) {
    make_cgroups_read_only();
    deny({{BPF_JEQ, kPidfdGetfd, EPERM}, {BPF_JEQ, kClone3, ENOSYS}});
  } else {
    deny({{BPF_JGE, kFirstCallAfter418, ENOSYS}});
  }
  deny({{BPF_JEQ, SYS_unshare, EPERM}, {BPF_JEQ, SYS_setns, EPERM}, {BPF_JEQ, SYS_mount, EPERM}});
}

}  // namespace stressrig::test
