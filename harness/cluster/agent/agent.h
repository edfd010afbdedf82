#pragma once

#include "harness/cluster/agent/agent_config.h"

namespace stressrig {

/// The body of `stressrig agent` on a real node: runs one job for the controller on its standard
/// streams.
///
/// It forks into a keeper and the agent proper. Each ends the job if the other dies, and the agent
/// does so too when the controller hangs up or falls silent.
int run_agent(int node, const fs::path& work_parent);

/// The same on a simulated node, whose machine has been surveyed and is tidied by another.
int run_simulated_agent(const AgentConfig& config, const Host& host);

}  // namespace stressrig
