#pragma once

#include "harness/cluster/agent/agent_config.h"

namespace stressrig {

/// The body of `stressrig agent` on a real node. Runs one job for the controller, which is
/// connected to stdin and stdout.
///
/// The process forks into a keeper (the parent) and the agent itself. Each kills the job if the
/// other dies. The agent also kills the job when the controller disconnects or goes silent.
int run_agent(int node, const fs::path& work_parent);

/// Like `run_agent`, on a simulated node. The caller has already examined the host, and cleans up
/// leftovers on it.
int run_simulated_agent(const AgentConfig& config, const Host& host);

}  // namespace stressrig
