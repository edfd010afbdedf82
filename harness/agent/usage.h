#pragma once

#include <optional>

#include "core/host.h"
#include "core/observation.h"
#include "core/process.h"

namespace stressrig {

// Both give nothing once the trainer is dying.

std::optional<Sample> sample_of(const Process& trainer, const Progress& progress);

/// `group` is the rank's memory group, or null.
std::optional<Ceilings> ceilings_of(const Process& trainer, MemoryGroup* group);

}  // namespace stressrig
