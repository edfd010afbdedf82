#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/spawn.h"
#include "harness/cluster/launch/launch_settings.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// A child through which agents are reached: srun, an ssh, or a local agent's keeper or switch.
class Starter {
 public:
  /// With `relays_errors`, what it prints on standard error is kept as well as passed on.
  Starter(std::string name, Command command, bool relays_errors);

  /// "srun", "ssh to n1".
  const std::string& name() const { return name_; }
  pid_t pid() const { return child_ ? child_->pid() : 0; }

  /// Passes on what it has printed. Gives how it has ended, if it does so within `patience`.
  std::optional<ExitStatus> follow(Duration patience = {});

  void send_signal(int signal);

  /// The last of it.
  const std::string& printed() const { return printed_; }

 private:
  std::string name_;
  Fd errors_;
  std::optional<Child> child_;
  std::string unfinished_line_;
  std::string printed_;
};

/// A stream to the agents of `count` nodes, from `first` on.
struct Channel {
  Link link;
  Starter* starter;
  int first = 0;
  int count = 1;
};

/// Starts an agent on each node, and adds the processes that do so to `starters`.
std::vector<Channel> start_agents(const LaunchSettings& settings, int nodes, int ranks_per_node,
                                  std::list<Starter>& starters);

}  // namespace stressrig
