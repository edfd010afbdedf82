#pragma once

#include <map>
#include <string>

#include "core/files.h"
#include "core/host/host.h"
#include "injectors/link_rules.h"
#include "injectors/network/simulated_node.h"

namespace stressrig {

/// Where an agent stands.
struct AgentConfig {
  int node = 0;
  fs::path work_parent;
  /// How many simulated nodes share this machine; 0 if it is a real one.
  int simulated_nodes = 0;
  /// Null unless they have a switch.
  LinkRules* links = nullptr;
};

/// Keeps the ranks of different simulated nodes to the network between them.
inline void add_simulation_variables(const AgentConfig& config,
                                     std::map<std::string, std::string>& env) {
  if (config.simulated_nodes == 0) return;
  const char* interface = config.links != nullptr ? kSimulatedInterface : "lo";
  env["GLOO_SOCKET_IFNAME"] = env["NCCL_SOCKET_IFNAME"] = interface;
  env["NCCL_HOSTID"] = simulated_node_name(config.node);
  env["NCCL_IB_DISABLE"] = "1";
}

}  // namespace stressrig
