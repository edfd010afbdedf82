#pragma once

#include <re2/re2.h>

#include <memory>
#include <optional>
#include <vector>

#include "harness/cluster/agent/agent_reporter.h"
#include "harness/cluster/agent/rank.h"
#include "harness/cluster/agent/shot.h"

namespace stressrig {

/// Lands each fault of a node at its trigger. From there its Shot takes over.
///
/// Faults with the same trigger share a Cue, and a gate in each of their ranks. They are injected
/// when all those ranks wait there, so that killing one cannot keep another from arriving, and the
/// ranks go on when all the faults are in place. Every node makes the same cues, and tells the
/// others when it has come to one that they share.
class Conductor {
 public:
  /// Arms the gates, and injects what comes before launch. The ranks must not have started.
  Conductor(const Launch& job, const std::vector<std::unique_ptr<Rank>>& ranks, const Site& site,
            Bytes memory_budget, Monitor& monitor, AgentReporter& reporter);

  /// Throws, after recording it, if a fault cannot be carried out.
  void advance();

  /// A line of the job's output, which may be a trigger.
  void see_line(const std::string& line);
  void hear(const CueReached& news);
  /// Records the last evidence. Call it before the harness ends any process.
  void conclude();

 private:
  struct Halt {
    Rank* rank;
    probe::Gate* gate;
    /// The attempt for which the gate was last armed.
    int armed_for = 0;
  };

  struct Cue {
    Trigger trigger;
    std::vector<Halt> halts;
    std::vector<Shot> shots;
    std::optional<Duration> first_arrival;
    std::unique_ptr<RE2> pattern;
    /// The last attempt in which the pattern matched.
    int line_seen_in = 0;
    /// The nodes that have targets, each with the last attempt in which it arrived.
    std::map<int, int> nodes;
  };

  Cue& cue_for(const Trigger& trigger);
  static void add_halt(Cue& cue, Rank& rank);
  void announce(const Cue& cue, int attempt) const;
  void advance(Cue& cue);
  /// Whether it has armed the gate just now.
  static bool follow_rank(const Trigger& trigger, Halt& halt);
  bool all_arrived(Cue& cue);
  /// Whether the rank must go on waiting.
  bool advance(const Cue& cue, Shot& shot, bool target_waits);

  int node_;
  Monitor* monitor_;
  AgentReporter* reporter_;
  std::vector<Halt> limit_halts_;
  std::vector<Cue> cues_;
};

}  // namespace stressrig
