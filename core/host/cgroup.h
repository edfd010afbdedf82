#pragma once

// Memory groups whose limits the kernel enforces. They are children of stressrig's own cgroup.

#include <memory>

#include "core/host/memory_group.h"
#include "core/host/own_cgroup.h"
#include "core/host_features.h"

namespace stressrig {

/// Prepares this process's cgroup for child cgroups with memory limits, and returns it. Throws with
/// the reason if the host does not allow that.
///
/// A v2 cgroup cannot hold both processes and such children. If all of its processes belong to
/// stressrig, they are moved into a leaf cgroup below it. Other processes are never moved.
CgroupPath prepare_cgroup_home();

/// Removes stale child cgroups, and undoes prepare_cgroup_home even if another process called it.
void restore_cgroup_home();

std::unique_ptr<MemoryGroup> make_cgroup(const CgroupPath& home);

}  // namespace stressrig
