#pragma once

#include <vector>

#include "core/files.h"
#include "core/spawn.h"
#include "harness/protocol/link.h"

namespace stressrig {

/// An agent on this machine, and the conversation with it.
class AgentSession {
 public:
  /// The agent will make its work folder in `work_parent`.
  explicit AgentSession(const fs::path& work_parent) : AgentSession(work_parent, Pipe(), Pipe()) {}
  AgentSession(const AgentSession&) = delete;
  AgentSession& operator=(const AgentSession&) = delete;

  /// Hangs up, and waits until the node has been cleaned up.
  ~AgentSession();

  /// Asks about the host. Gives nothing if `interrupt` became readable first.
  std::optional<HostReport> survey(const Survey& survey, int interrupt = -1);

  void send(const Message& message) { link_.send(message); }

  /// Waits up to `longest` for messages, or for `interrupt`. Throws if the agent is lost.
  std::vector<Message> receive(Duration longest, int interrupt);

 private:
  AgentSession(const fs::path& work_parent, Pipe to_agent, Pipe from_agent);

  std::vector<Message> exchange(Duration longest, int interrupt);

  Child keeper_;
  Link link_;
  Duration next_heartbeat_{};
};

}  // namespace stressrig
