#include "core/host/host.h"

#include <unistd.h>

#include "core/error.h"
#include "core/host/cgroup.h"
#include "core/host/enforcer.h"
#include "core/host/own_mounts.h"
#include "core/host/systemd_scope.h"
#include "core/process.h"
#include "core/spawn.h"

namespace stressrig {
namespace {

/// Tests pidfd_getfd on a child, because the permission depends on how the processes are related.
void try_borrowing_a_descriptor() {
  const Pipe lifeline;
  const int waited_on = lifeline.reader.get();
  const Child child(fork_into(
      [&] {
        std::string none;
        return static_cast<int>(read_some(waited_on, none));
      },
      {waited_on}));
  const auto process = Process::find(child.pid());
  if (!process || !process->borrow_descriptor(waited_on)) throw_errno("pidfd_getfd fails");
}

/// This process's own cgroup, or else a new one from systemd.
CgroupPath obtain_cgroup_home() {
  try {
    return prepare_cgroup_home();
  } catch (const std::exception& first) {
    try {
      if (const auto slice = slice_for_scope(own_cgroup().value_or(CgroupPath{}))) {
        enter_systemd_scope(*slice);
        return prepare_cgroup_home();
      }
    } catch (const std::exception& second) {
      throw Error("{}; creating a systemd scope also failed: {}", first.what(), second.what());
    }
    throw;
  }
}

std::string cgroup_advice() {
  const auto own = own_cgroup();
  if (!own || (access(own->folder.c_str(), W_OK) != 0 && errno == EROFS)) {
    return "ask for a container whose cgroup is writable (Docker 28: --security-opt "
           "writable-cgroups=true), and start stressrig alone in it";
  }
  if (!own->v2) {
    return "ask for a memory cgroup that you own (cgcreate -a USER -t USER -g memory:NAME), and "
           "start stressrig in it";
  }
  return "start stressrig alone in a cgroup that is delegated to you (systemd-run --user --scope "
         "-p Delegate=yes stressrig ...); if that fails, ask for Delegate=memory on user@.service";
}

}  // namespace

Host::Host() {
  try {
    cgroup_home_ = obtain_cgroup_home();
    features_.memory_control =
        cgroup_home_->v2 ? MemoryControl::cgroup_v2 : MemoryControl::cgroup_v1;
  } catch (const std::exception& error) {
    features_.no_cgroup = error.what();
    features_.cgroup_advice = cgroup_advice();
  }
  features_.no_pidfd_getfd = try_in_child(try_borrowing_a_descriptor);
  features_.no_mount_namespace = try_in_child([] { enter_private_shm(kMiB); });
}

std::unique_ptr<MemoryGroup> Host::make_memory_group() const {
  return cgroup_home_ ? make_cgroup(*cgroup_home_) : make_enforcer();
}

fs::path shared_memory_folder() {
  return access("/dev/shm", W_OK) == 0 ? "/dev/shm" : temporary_folder();
}

}  // namespace stressrig
