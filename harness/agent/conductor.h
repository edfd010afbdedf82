#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "harness/agent/rank.h"

namespace stressrig {

/// Lands each fault of a node at its trigger, and records what came of it.
///
/// Faults with the same trigger share a Cue, and a gate in each of their ranks. They are injected
/// when all those ranks wait there, so that killing one cannot keep another from arriving, and the
/// ranks go on when all the faults are in place.
class Conductor {
 public:
  /// Arms the gates, and injects what comes before launch. The ranks must not have started.
  Conductor(const Launch& job, const std::vector<std::unique_ptr<Rank>>& ranks,
            const HostFeatures& host, const fs::path& work_dir, Monitor& monitor,
            Reporter& reporter);

  /// Throws, after recording it, if a fault cannot be carried out.
  void advance();

  /// Records the last evidence. Call it before the harness ends any process.
  void conclude();

 private:
  struct Shot {
    Rank* rank;
    Injection injection;
    FaultRecord record;
    std::unique_ptr<Fault> fault;
    Effect effect;
    bool injected = false;
  };

  struct Halt {
    Rank* rank;
    probe::Gate* gate;
    /// The gate has been armed, which it is only in its cue's attempt.
    bool armed = false;
  };

  struct Cue {
    Trigger trigger;
    std::vector<Halt> halts;
    std::vector<Shot> shots;
    std::optional<Duration> first_arrival;
  };

  Cue& cue_for(const Trigger& trigger);
  void advance(Cue& cue);
  static void follow_rank(const Trigger& trigger, Halt& halt);
  bool all_arrived(Cue& cue);
  void advance(Cue& cue, Shot& shot, bool target_waits);
  void conclude(Shot& shot);
  void inject(Shot& shot);
  void poll(Shot& shot);
  [[noreturn]] void fail(Shot& shot, const std::string& why);

  Monitor* monitor_;
  Reporter* reporter_;
  std::vector<Halt> limit_halts_;
  std::vector<Cue> cues_;
};

}  // namespace stressrig
