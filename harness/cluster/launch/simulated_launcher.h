#pragma once

#include "harness/cluster/launch/local_launcher.h"

namespace stressrig {

/// Starts several nodes on this machine, in network namespaces that one switch process connects.
class SimulatedLauncher : public LocalLauncher {
 public:
  explicit SimulatedLauncher(LaunchSettings settings)
      : LocalLauncher(std::move(settings), {.same_machine = true, .keeps_node_names = true}) {}

  std::optional<std::string> lack_of_nodes(int nodes) const override;
  std::vector<Channel> start(int nodes, int ranks_per_node,
                             std::list<LauncherProcess>& processes) const override;
};

}  // namespace stressrig
