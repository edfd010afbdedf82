#pragma once

#include <optional>

#include "core/host.h"
#include "core/observation.h"
#include "core/process.h"
#include "harness/host/own_cgroup.h"

namespace stressrig {

// Both give nothing once the trainer is dying.

std::optional<Sample> sample_of(const Process& trainer, const Progress& progress);

/// `group` is the rank's memory group, or null; `cgroup` is the one that the trainer is in.
std::optional<Ceilings> ceilings_of(const Process& trainer, MemoryGroup* group,
                                    const std::optional<CgroupPath>& cgroup);

}  // namespace stressrig
