#pragma once

#include <map>
#include <string>

#include "core/files.h"
#include "core/host/host.h"
#include "injectors/link_rules.h"
#include "injectors/network/simulated_node.h"

namespace stressrig {

/// Describes the node on which an agent runs.
struct AgentConfig {
  int node = 0;
  fs::path work_parent;
  /// How many simulated nodes share this machine, or 0 on a real node.
  int simulated_nodes = 0;
  /// Null unless the simulated nodes have a switch.
  LinkRules* links = nullptr;
};

/// Makes ranks on different simulated nodes communicate only through the simulated network.
inline void add_simulation_variables(const AgentConfig& config,
                                     std::map<std::string, std::string>& env) {
  if (config.simulated_nodes == 0) return;
  const char* interface = config.links != nullptr ? kSimulatedInterface : "lo";
  env["GLOO_SOCKET_IFNAME"] = env["NCCL_SOCKET_IFNAME"] = interface;
  env["NCCL_HOSTID"] = simulated_node_name(config.node);
  env["NCCL_IB_DISABLE"] = "1";
}

}  // namespace stressrig
