#pragma once

// Memory groups that the kernel polices: children of stressrig's own cgroup.

#include <memory>

#include "core/host/memory_group.h"
#include "core/host/own_cgroup.h"
#include "core/host_features.h"

namespace stressrig {

/// Makes this process's cgroup ready for children with memory limits, and returns it. Throws with
/// the reason if the host does not allow that.
///
/// In v2 a cgroup cannot hold both processes and such children. So if all its processes are
/// stressrig's own, they move into a leaf below it. Nobody else's are ever moved.
CgroupPath prepare_cgroup_home();

/// Removes stale children, and undoes prepare_cgroup_home, whichever process called that.
void restore_cgroup_home();

std::unique_ptr<MemoryGroup> make_cgroup(const CgroupPath& home);

}  // namespace stressrig
