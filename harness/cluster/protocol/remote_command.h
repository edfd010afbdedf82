#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/named_enum.h"
#include "core/signals.h"
#include "core/units.h"

namespace stressrig {

/// What to run: the node's own `stressrig`, its built-in workload, or the program in `words[0]`.
STRESSRIG_NAMED_ENUM(Program, stressrig, workload, named)

/// Asks one node to run a process to completion. Answered by RemoteCommandDone.
struct RemoteCommand {
  static constexpr std::string_view kType = "errand";
  int id = 0;
  int node = 0;
  Program program = Program::named;
  std::vector<std::string> words;
  std::map<std::string, std::string> env;
  Duration timeout{};
  // Faults that `validate --plant` applies from outside the process. `throttled` keeps the process
  // stopped most of the time. `narrow_link_to` makes the switch limit the bandwidth to that node
  // while the process runs.
  bool throttled = false;
  std::optional<int> narrow_link_to;

  static void fields(auto& self, auto& field) {
    field("id", self.id);
    field("node", self.node);
    field("program", self.program);
    field("words", self.words);
    field("env", self.env);
    field("timeout_s", self.timeout);
    field("throttled", self.throttled);
    field("narrow_link_to", self.narrow_link_to);
  }
};

/// Kills a RemoteCommand's process immediately.
struct CancelRemoteCommand {
  static constexpr std::string_view kType = "cancel_errand";
  int id = 0;

  static void fields(auto& self, auto& field) { field("id", self.id); }
};

struct RemoteCommandDone {
  static constexpr std::string_view kType = "errand_done";
  int id = 0;
  /// How the process failed, such as "was killed by SIGSEGV". Empty if it exited with code 0.
  std::optional<std::string> failure;
  bool cancelled = false;
  /// The tail of the process's combined stdout and stderr.
  std::string output;

  static void fields(auto& self, auto& field) {
    field("id", self.id);
    field("failure", self.failure);
    field("cancelled", self.cancelled);
    field("output", self.output);
  }
};

}  // namespace stressrig
