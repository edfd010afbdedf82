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
  /// A job takes the first ones. Under Slurm there may be none.
  std::vector<std::string> hosts;
  /// For srun or ssh.
  std::vector<std::string> arguments;
  std::optional<std::string> agent_path;
  /// On the nodes. Without it each takes its own temporary folder.
  std::optional<fs::path> work_parent;

  bool local() const { return launcher == LauncherKind::local; }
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

}  // namespace stressrig
