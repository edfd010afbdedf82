#pragma once

#include <vector>

#include "core/files.h"

namespace stressrig {

/// The body of `stressrig agent` for several nodes on this machine. It starts an agent on a
/// simulated node for each of the sockets in `streams`, and is their switch until all have ended.
/// Where the host allows no such nodes, the agents share its own network.
int run_simulation(const std::vector<int>& streams, const fs::path& work_parent);

}  // namespace stressrig
