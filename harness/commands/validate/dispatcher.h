#pragma once

#include <vector>

#include "core/error.h"
#include "core/fd.h"
#include "harness/cluster/launch/fleet.h"

namespace stressrig {

/// Processes that need each other: once one has failed, the rest are ended.
using CommandGroup = std::vector<RemoteCommand>;

/// A signal has told this process to end.
class Interrupted : public Error {
 public:
  explicit Interrupted(int number)
      : Error("stopped by {}", signal_name({number})), signal(number) {}

  int signal;
};

/// Runs teams, `at_once` at a time, and says what became of each member. One on a node that is
/// lost fails with that node's fate. Throws Interrupted.
std::vector<std::vector<RemoteCommandDone>> dispatch(Fleet& fleet, SignalReader& signals,
                                                     const std::vector<CommandGroup>& teams,
                                                     size_t at_once);

}  // namespace stressrig
