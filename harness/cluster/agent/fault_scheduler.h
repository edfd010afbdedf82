#pragma once

#include <re2/re2.h>

#include <memory>
#include <optional>
#include <vector>

#include "harness/cluster/agent/agent_reporter.h"
#include "harness/cluster/agent/fault_instance.h"
#include "harness/cluster/agent/rank.h"

namespace stressrig {

/// Lands each fault of a node at its trigger. From there its FaultInstance takes over.
///
/// Faults with the same trigger share a TriggerGroup, and a gate in each of their ranks. They are
/// injected when all those ranks wait there, so that killing one cannot keep another from arriving,
/// and the ranks go on when all the faults are in place. Every node makes the same cues, and tells
/// the others when it has come to one that they share.
class FaultScheduler {
 public:
  /// Arms the gates, and injects what comes before launch. The ranks must not have started.
  FaultScheduler(const Launch& job, const std::vector<std::unique_ptr<Rank>>& ranks,
                 const NodeResources& site, Bytes memory_budget, Monitor& monitor,
                 AgentReporter& reporter);

  /// Throws, after recording it, if a fault cannot be carried out.
  void advance();

  /// A line of the job's output, which may be a trigger.
  void see_line(const std::string& line);
  void hear(const TriggerReached& news);
  /// Records the last evidence. Call it before the harness ends any process.
  void conclude();

 private:
  struct RankGate {
    Rank* rank;
    probe::Gate* gate;
    /// The attempt for which the gate was last armed.
    int armed_for = 0;
  };

  struct TriggerGroup {
    Trigger trigger;
    std::vector<RankGate> rank_gates;
    std::vector<FaultInstance> instances;
    std::optional<Duration> first_arrival;
    std::unique_ptr<RE2> pattern;
    /// The last attempt in which the pattern matched.
    int line_seen_in = 0;
    /// The nodes that have targets, each with the last attempt in which it arrived.
    std::map<int, int> nodes;
  };

  TriggerGroup& group_for(const Trigger& trigger);
  static void add_rank_gate(TriggerGroup& group, Rank& rank);
  void announce(const TriggerGroup& group, int attempt) const;
  void advance(TriggerGroup& group);
  /// Whether it has armed the gate just now.
  static bool follow_rank(const Trigger& trigger, RankGate& rank_gate);
  bool all_arrived(TriggerGroup& group);
  /// Whether the rank must go on waiting.
  bool advance(const TriggerGroup& group, FaultInstance& instance, bool target_waits);

  int node_;
  Monitor* monitor_;
  AgentReporter* reporter_;
  std::vector<RankGate> limit_gates_;
  std::vector<TriggerGroup> groups_;
};

}  // namespace stressrig
