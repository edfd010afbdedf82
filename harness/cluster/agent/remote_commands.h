#pragma once

#include <poll.h>
#include <sys/types.h>

#include <list>
#include <vector>

#include "core/fd.h"
#include "harness/cluster/agent/agent_config.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// The processes that this node runs for `validate`. This class never blocks on a process, since a
/// check that is stuck in a driver may not exit even on SIGKILL.
class RemoteCommands {
 public:
  RemoteCommands(const AgentConfig& config, Link& link) : config_(&config), link_(&link) {}
  RemoteCommands(const RemoteCommands&) = delete;
  RemoteCommands& operator=(const RemoteCommands&) = delete;
  ~RemoteCommands();

  bool any() const { return !running_.empty(); }
  void start(const RemoteCommand& remote);
  void cancel(int id);
  /// Reads the commands' output, and sends RemoteCommandDone for each that has exited or timed out.
  void advance();
  void add_waits(std::vector<pollfd>& waits) const;

 private:
  struct Running {
    RemoteCommand remote;
    pid_t pid;
    Fd pipe;
    Duration began = monotonic_now();
    std::string output;
  };

  void finish(std::list<Running>::iterator running, std::optional<std::string> failure,
              bool cancelled = false);

  const AgentConfig* config_;
  Link* link_;
  std::list<Running> running_;
};

}  // namespace stressrig
