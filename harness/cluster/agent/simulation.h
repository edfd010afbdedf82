#pragma once

#include <vector>

#include "core/files.h"

namespace stressrig {

/// The body of `stressrig agent` for several nodes on this machine. Starts an agent on a simulated
/// node for each socket in `streams`, and acts as their network switch until all have exited. If
/// the host cannot create simulated nodes, the agents share the host's network.
int run_simulation(const std::vector<int>& streams, const fs::path& work_parent);

}  // namespace stressrig
