#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

// Variables that only the node knows the values of.
inline constexpr auto kNodeVariables = std::to_array<std::string_view>(
    {"MASTER_ADDR", "MASTER_PORT", "NODE_RANK", "NNODES", "NPROC_PER_NODE", "STRESSRIG_WORK_DIR"});
inline constexpr auto kRankVariables =
    std::to_array<std::string_view>({"RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"});

/// A user's own job. Its words, `cwd` and the values of `env` still hold their `${NAME}`s.
struct JobCommand {
  std::vector<std::string> argv;
  /// Appended when stressrig starts it again.
  std::vector<std::string> restart_args;
  std::map<std::string, std::string> env;
  std::string cwd;
  bool per_node = false;
  std::optional<std::string> progress;
  /// A glob, as a fault's `path` is.
  std::optional<std::string> checkpoint_path;
  std::vector<std::string> python_modules;
  /// The controller's values of the other names that are used. They are never stored.
  std::map<std::string, std::string> variables;

  static void fields(auto& self, auto& field) {
    field("argv", self.argv);
    field("restart_args", self.restart_args);
    field("env", self.env);
    field("cwd", self.cwd);
    field("per_node", self.per_node);
    field("progress", self.progress);
    field("checkpoint_path", self.checkpoint_path);
    field("python_modules", self.python_modules);
    field("variables", self.variables);
  }
};

}  // namespace stressrig
