#pragma once

#include <sys/resource.h>

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/spawn.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// A child through which agents are reached: srun, an ssh, or a local agent's keeper or switch.
class LauncherProcess {
 public:
  /// With `relays_errors`, what it prints on standard error is kept as well as passed on.
  LauncherProcess(std::string name, Command command, bool relays_errors);

  /// "srun", "ssh to n1".
  const std::string& name() const { return name_; }
  pid_t pid() const { return child_ ? child_->pid() : 0; }

  /// Passes on what it has printed. Gives how it has ended, if it does so within `timeout`.
  std::optional<ExitStatus> follow(Duration timeout = {});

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
  LauncherProcess* process;
  int first = 0;
  int count = 1;
};

/// Raises RLIMIT_NOFILE, since each node takes a few descriptors. Returns the original limit, which
/// children get back.
rlimit raise_descriptor_limit();

/// Starts `command` with its stdin and stdout as the stream to one agent. A `remote` command's
/// stderr is kept as well as passed on.
Channel start_on_pipes(std::string name, Command command, bool remote,
                       std::list<LauncherProcess>& processes);

}  // namespace stressrig
