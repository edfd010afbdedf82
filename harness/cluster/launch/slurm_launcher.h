#pragma once

#include "harness/cluster/launch/launcher.h"

namespace stressrig {

/// Starts one srun, with one task on each node.
class SlurmLauncher : public Launcher {
 public:
  explicit SlurmLauncher(LaunchSettings settings)
      : Launcher(std::move(settings), {.scheduled = true}) {}

  /// Whether this process is in an allocation and should spread its job over it. The single task
  /// of `srun --pty bash`, or of a container, runs its job in place.
  static bool is_default();

  void check_settings() const override;
  std::optional<int> available_nodes() const override;
  std::map<std::string, std::string> unavailable_hosts(int nodes) const override;
  std::vector<Channel> start(int nodes, int ranks_per_node,
                             std::list<LauncherProcess>& processes) const override;
  bool leaves_files_behind(const ExitStatus& status, const std::string& printed) const override;
};

}  // namespace stressrig
