#pragma once

#include <memory>

#include "core/host/memory_group.h"
#include "core/host_features.h"

namespace stressrig {

/// A memory group for hosts without a writable cgroup. Like earlyoom, it polls memory usage. When
/// the group is over its limit, it kills the member that the kernel's OOM killer would have chosen.
/// It is independent of injected faults. The group can exceed its limit between two measurements.
std::unique_ptr<MemoryGroup> make_enforcer();

}  // namespace stressrig
