#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "core/named_enum.h"

namespace stressrig {

STRESSRIG_NAMED_ENUM(Launcher, local, slurm, ssh)

/// Where and how agents are started.
struct LaunchSettings {
  Launcher launcher = Launcher::local;
  /// A job takes the first ones. Under Slurm there may be none.
  std::vector<std::string> hosts;
  /// For srun or ssh.
  std::vector<std::string> arguments;
  std::optional<std::string> agent_path;
  /// On the nodes. Without it each takes its own temporary folder.
  std::optional<fs::path> work_parent;

  bool local() const { return launcher == Launcher::local; }
};

/// What the command line says of that.
struct LaunchFlags {
  std::optional<std::string> launcher;
  std::optional<std::string> hosts;
  std::vector<std::string> arguments;
  std::optional<std::string> agent_path;
};

/// In place of a number of ranks: Slurm is to grant all of each node.
inline constexpr int kWholeNode = 0;

/// Those of a list, or of a file with lists. Throws InputError.
std::vector<std::string> hosts_in(const std::string& given);

/// Chooses a launcher if none is named. Throws InputError for flags that do not go together.
LaunchSettings launch_settings_of(const LaunchFlags& flags);

/// How many nodes there are to be had, where that is known.
std::optional<int> nodes_at_hand(const LaunchSettings& settings);

/// If so many are not to be had: "4 nodes, and the allocation has 2".
std::optional<std::string> lack_of_nodes(const LaunchSettings& settings, int nodes);

}  // namespace stressrig
