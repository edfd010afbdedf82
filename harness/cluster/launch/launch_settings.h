#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "core/named_enum.h"

namespace stressrig {

STRESSRIG_NAMED_ENUM(LauncherKind, local, slurm, ssh)

/// Where and how agents are started.
struct LaunchSettings {
  LauncherKind launcher = LauncherKind::local;
  /// A job uses the first hosts of this list. Under Slurm the list may be empty.
  std::vector<std::string> hosts;
  /// Extra arguments for srun or ssh.
  std::vector<std::string> arguments;
  std::optional<std::string> agent_path;
  /// A path on the nodes. If unset, each node uses its own temporary folder.
  std::optional<fs::path> work_parent;

  bool local() const { return launcher == LauncherKind::local; }
};

/// The command-line flags from which LaunchSettings is built.
struct LaunchFlags {
  std::optional<std::string> launcher;
  std::optional<std::string> hosts;
  std::vector<std::string> arguments;
  std::optional<std::string> agent_path;
};

/// Passed in place of a number of ranks, to ask Slurm for exclusive use of each node.
inline constexpr int kWholeNode = 0;

/// Expands `given`, which is a host list or the path of a host file. Throws InputError.
std::vector<std::string> hosts_in(const std::string& given);

/// Chooses a launcher if none is named. Throws InputError for incompatible flags.
LaunchSettings launch_settings_of(const LaunchFlags& flags);

}  // namespace stressrig
