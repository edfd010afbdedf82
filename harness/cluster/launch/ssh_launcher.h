#pragma once

#include "harness/cluster/launch/launcher.h"

namespace stressrig {

/// Starts one ssh for each host.
class SshLauncher : public Launcher {
 public:
  explicit SshLauncher(LaunchSettings settings) : Launcher(std::move(settings), {}) {}

  void check_settings() const override;
  std::optional<std::string> given_host(int node) const override;
  std::vector<Channel> start(int nodes, int ranks_per_node,
                             std::list<LauncherProcess>& processes) const override;
  bool means_lost_node(const ExitStatus& status) const override;
  void kill_agent(LauncherProcess& process, std::optional<int> agent_pid) const override;
};

}  // namespace stressrig
