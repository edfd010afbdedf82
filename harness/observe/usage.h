#pragma once

#include <optional>

#include "core/host/memory_group.h"
#include "core/host/own_cgroup.h"
#include "core/host_features.h"
#include "core/process.h"
#include "harness/model/observation.h"

namespace stressrig {

// Both functions return nullopt once the trainer is dying.

std::optional<Sample> sample_of(const Process& trainer, const Progress& progress);

/// `group` is the rank's memory group, or null. `cgroup` is the trainer's cgroup.
std::optional<ResourceLimits> resource_limits_of(const Process& trainer, MemoryGroup* group,
                                                 const std::optional<CgroupPath>& cgroup);

}  // namespace stressrig
