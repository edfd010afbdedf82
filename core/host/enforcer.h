#pragma once

#include <memory>

#include "core/host/memory_group.h"
#include "core/host_features.h"

namespace stressrig {

/// A memory group for hosts that give us no cgroup. Like earlyoom it measures, and when the group
/// is over its limit it kills the member that the kernel would have chosen. It knows nothing of
/// faults. Between two measurements the group can exceed its limit.
std::unique_ptr<MemoryGroup> make_enforcer();

}  // namespace stressrig
