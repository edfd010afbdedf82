#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/params.h"
#include "core/units.h"
#include "harness/model/vocabulary.h"

namespace stressrig {

/// When a fault lands. With nothing set: from the start.
struct Trigger {
  std::optional<int64_t> step;
  std::optional<int64_t> epoch;
  Phase phase = Phase::none;
  std::optional<Duration> time;
  /// A fault lasts until its rank is started again. Nothing is every attempt.
  std::optional<int> attempt = 1;
  /// A pattern for a line of the job's output.
  std::optional<std::string> log;

  bool is_for(int number) const { return attempt.value_or(number) == number; }
  bool from_start() const { return !step && !epoch && !time && !log; }

  friend bool operator==(const Trigger&, const Trigger&) = default;

  /// "at step 12", "in the backward phase after epoch 2", "from the start".
  std::string describe() const;

  static void fields(auto& self, auto& field) {
    field("step", self.step);
    field("epoch", self.epoch);
    field("phase", self.phase);
    field("time_s", self.time);
    field("attempt", self.attempt);
    field("log", self.log);
  }
};

/// A length of time, or else a number of the target's steps.
struct Span {
  std::optional<Duration> time;
  int64_t steps = 0;

  std::string describe() const;

  static void fields(auto& self, auto& field) {
    field("time_s", self.time);
    field("steps", self.steps);
  }
};

/// One entry of a scenario's `faults`, checked, with its random choices made.
struct PlannedFault {
  std::string kind;
  ParamValues params;
  std::vector<int> ranks;
  Role process = Role::trainer;
  Trigger at;
  /// Both count from each injection.
  std::optional<Span> lasts;
  std::optional<Span> every;
  /// Set if it hits a node as a whole. `ranks` then holds the one whose steps are counted.
  std::optional<int> node;
  /// The target, where the scenario names it. Until the nodes are known it is planned for the
  /// first.
  std::optional<std::string> node_name;

  /// "at step 12", "at step 3 for 2s, every 10 steps".
  std::string describe_timing() const;

  static void fields(auto& self, auto& field) {
    field("kind", self.kind);
    field("params", self.params);
    field("ranks", self.ranks);
    field("process", self.process);
    field("at", self.at);
    field("for", self.lasts);
    field("every", self.every);
    field("node", self.node);
  }
};

}  // namespace stressrig
