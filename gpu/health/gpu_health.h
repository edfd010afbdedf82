// What a GPU's readings mean, for the detectors and for `validate` alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/health/gpu_events.h"

namespace stressrig {

// Each of these gives clauses of which the GPU is the subject, as "has fallen off the bus".

/// What is wrong with it, whenever that came about.
std::vector<std::string> damage_in(const GpuState& gpu);

/// What has gone wrong with it between two readings.
std::vector<std::string> damage_since(const GpuState& before, const GpuState& now);

/// Heat or its power supply keeps its clock well down. The power cap does not count: every busy GPU
/// meets that.
std::optional<std::string> slowdown_of(const GpuState& gpu);

std::string describe(const Xid& xid);

/// No program can bring it about.
bool is_of_hardware(const Xid& xid);

}  // namespace stressrig
