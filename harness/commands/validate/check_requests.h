#pragma once

// From a check to the processes that make it, and from their output to figures.

#include "harness/commands/validate/catalogue.h"
#include "harness/commands/validate/dispatcher.h"
#include "harness/commands/validate/request.h"

namespace stressrig {

/// A node that has answered.
struct RespondingNode {
  int index = 0;
  HostReport host;
  Rendezvous rendezvous;
  /// Those that are sound and free.
  std::vector<std::string> gpus;
};

/// One check, either on CPUs or on GPUs.
struct Step {
  const CheckKind* kind = nullptr;
  bool on_gpu = false;
  Duration duration{};

  /// That of a figure which stands for it all, as when it has crashed.
  std::string name() const { return (on_gpu && kind->on_cpu ? "gpu_" : "") + kind->name; }
};

/// What runs it on one node. None if the node has nothing to run it on.
std::vector<CommandGroup> teams_for(const Step& step, const RespondingNode& node,
                                    const ValidationRequest& request);

/// Collectives between two nodes, with a rank for each GPU or else one on each.
CommandGroup team_for_link(const Step& step, const RespondingNode& first,
                           const RespondingNode& second, const ValidationRequest& request);

/// What a team has found, as its first member tells unless another has failed.
Figures figures_from(const Step& step, const CommandGroup& team,
                     const std::vector<RemoteCommandDone>& outcomes);

/// The last that a process printed, after a colon; or nothing.
std::string last_error_in(const std::string& output);

}  // namespace stressrig
