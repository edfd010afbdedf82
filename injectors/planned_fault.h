#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/params.h"
#include "core/units.h"
#include "harness/model/vocabulary.h"

namespace stressrig {

/// When a fault is injected. With no field set, the fault is active from the start.
struct Trigger {
  std::optional<int64_t> step;
  std::optional<int64_t> epoch;
  Phase phase = Phase::none;
  std::optional<Duration> time;
  /// The attempt to inject in, or nullopt for every attempt. A fault ends when its rank restarts.
  std::optional<int> attempt = 1;
  /// A regular expression for a line of the job's output.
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

/// A duration or, if `time` is not set, a number of the target's steps.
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
  /// Both spans are measured from each injection.
  std::optional<Span> lasts;
  std::optional<Span> every;
  /// Set if the fault hits a whole node. `ranks` then holds the one rank whose steps are counted.
  std::optional<int> node;
  /// The target node, if the scenario gives it by name. The fault is planned for node 0 until the
  /// nodes' names are known.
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
