#pragma once

#include "harness/cluster/launch/launcher.h"

namespace stressrig {

/// Starts one agent on this machine.
class LocalLauncher : public Launcher {
 public:
  explicit LocalLauncher(LaunchSettings settings)
      : Launcher(std::move(settings), {.same_machine = true, .only_this_host = true}) {}

  void check_settings() const override;
  std::string node_name(int node) const override;
  std::vector<Channel> start(int nodes, int ranks_per_node,
                             std::list<LauncherProcess>& processes) const override;
  void kill_agent(LauncherProcess& process, std::optional<int> agent_pid) const override;

 protected:
  LocalLauncher(LaunchSettings settings, LauncherTraits traits)
      : Launcher(std::move(settings), traits) {}

  Command agent_command() const;
};

}  // namespace stressrig
