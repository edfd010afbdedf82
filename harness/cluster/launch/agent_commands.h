#pragma once

#include <string>
#include <vector>

#include "core/spawn.h"
#include "harness/cluster/launch/launch_settings.h"

namespace stressrig {

// The commands that start agents, each of which talks on its standard streams.

/// Where a node is first asked for stressrig.
std::string agent_program(const LaunchSettings& settings);

Command local_command(const LaunchSettings& settings);

Command ssh_command(const LaunchSettings& settings, int node);

/// One task on each node.
Command srun_command(const LaunchSettings& settings, int nodes, int ranks_per_node);

}  // namespace stressrig
