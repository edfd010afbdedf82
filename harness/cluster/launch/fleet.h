#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "harness/cluster/launch/launcher.h"
#include "harness/cluster/launch/node_clock.h"

namespace stressrig {

/// An agent on each node, and the conversation with them. It never waits for one of them.
///
/// An agent or a launcher that is seen to die is a `failure` of the harness. A node that falls
/// silent or whose connection breaks is only gone: that may be what the job dies of.
class Fleet {
 public:
  Fleet(const LaunchSettings& settings, int nodes, int ranks_per_node = 1);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  /// Asks each node about itself, and gives each a name that no other has. Throws, naming the
  /// nodes, unless all answer as this version of stressrig. Nothing if `interrupt` became readable.
  std::optional<std::vector<HostAnswer>> query_hosts(HostQuery request, int interrupt = -1);

  /// Likewise, but a node that does not is only gone, with its `loss_reason`.
  std::optional<std::vector<std::optional<HostAnswer>>> query_each_host(HostQuery request,
                                                                        int interrupt);

  /// To all.
  void send(const Message& message);
  /// Others that share the node's stream get it too.
  void send_to(int node, const Message& message);

  /// Waits up to `longest` for messages, or for `interrupt`.
  std::vector<ReceivedMessage> receive(Duration longest, int interrupt);

  bool gone(int node) const { return at(node).gone; }
  const std::string& loss_reason(int node) const { return at(node).loss_reason; }
  const std::string& name(int node) const { return at(node).name; }
  Duration heard_at(int node) const { return at(node).heard_at; }
  ClockOffset clock(int node) const;
  const std::optional<std::string>& failure() const { return failure_; }

  /// Hangs up, and waits until the nodes that still answer have been cleaned up.
  void close();

  /// The last of what srun or ssh has printed.
  std::string printed() const;

 private:
  struct AgentState {
    std::string name;
    Channel* channel = nullptr;
    std::optional<HostAnswer> host_answer;
    NodeClock clock;
    /// Zero until it has been heard.
    Duration heard_at{};
    Duration echoed{};
    bool gone = false;
    /// Its agent on another machine has ended.
    bool has_left = false;
    /// Why it is gone.
    std::string loss_reason;
  };

  const AgentState& at(int node) const { return agents_.at(static_cast<size_t>(node)); }
  void beat();
  void exchange(Duration longest, int interrupt, std::vector<ReceivedMessage>& messages);
  void take(AgentState& agent, ReceivedMessage& received, std::vector<ReceivedMessage>& messages);
  void lose(AgentState& agent, const std::string& loss_reason, bool is_failure);
  void check(Channel& channel);
  bool await_answers(int interrupt, Duration timeout);
  void check_answers();
  void measure_clocks();
  std::string agent_of(const AgentState& agent) const;
  void hang_up();
  void end_scheduled_job(const std::vector<const AgentState*>& awaited, Duration deadline);
  void sweep() const;

  std::unique_ptr<Launcher> launcher_;
  LauncherTraits traits_;
  std::list<LauncherProcess> processes_;
  std::vector<Channel> channels_;
  std::vector<AgentState> agents_;
  std::optional<std::string> failure_;
  Duration beat_at_{};
  Duration checked_at_{};
  bool any_heard_ = false;
  bool queried_ = false;
  bool closed_ = false;
};

}  // namespace stressrig
