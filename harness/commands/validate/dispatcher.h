#pragma once

#include <vector>

#include "core/error.h"
#include "core/fd.h"
#include "harness/cluster/launch/fleet.h"

namespace stressrig {

/// Processes that depend on each other. When one fails, the rest are cancelled.
using CommandGroup = std::vector<RemoteCommand>;

/// Thrown when this process receives a termination signal.
class Interrupted : public Error {
 public:
  explicit Interrupted(int number)
      : Error("stopped by {}", signal_name({number})), signal(number) {}

  int signal;
};

/// Runs the command groups, `at_once` at a time, and returns each member's outcome. A member on a
/// lost node fails with the reason for the loss. Throws Interrupted.
std::vector<std::vector<RemoteCommandDone>> dispatch(Fleet& fleet, SignalReader& signals,
                                                     const std::vector<CommandGroup>& teams,
                                                     size_t at_once);

}  // namespace stressrig
