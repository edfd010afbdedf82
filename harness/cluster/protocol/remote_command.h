#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/named_enum.h"
#include "core/signals.h"
#include "core/units.h"

namespace stressrig {

/// The node's own `stressrig`, its workload, or the first of the words.
STRESSRIG_NAMED_ENUM(Program, stressrig, workload, named)

/// Has one node run a process to its end. Answered by RemoteCommandDone.
struct RemoteCommand {
  static constexpr std::string_view kType = "errand";
  int id = 0;
  int node = 0;
  Program program = Program::named;
  std::vector<std::string> words;
  std::map<std::string, std::string> env;
  Duration timeout{};
  // What `validate --plant` does from outside: it stops the process for most of the time, or has
  // the switch narrow this node's link to that one meanwhile.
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

/// Ends it at once.
struct CancelRemoteCommand {
  static constexpr std::string_view kType = "cancel_errand";
  int id = 0;

  static void fields(auto& self, auto& field) { field("id", self.id); }
};

struct RemoteCommandDone {
  static constexpr std::string_view kType = "errand_done";
  int id = 0;
  /// What became of it, unless it exited with 0: "was killed by SIGSEGV".
  std::optional<std::string> failure;
  bool cancelled = false;
  /// The end of its output and errors.
  std::string output;

  static void fields(auto& self, auto& field) {
    field("id", self.id);
    field("failure", self.failure);
    field("cancelled", self.cancelled);
    field("output", self.output);
  }
};

}  // namespace stressrig
