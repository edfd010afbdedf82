#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/params.h"
#include "core/units.h"
#include "core/vocabulary.h"

namespace stressrig {

/// When a fault lands. With nothing set: from the start.
struct Trigger {
  std::optional<int64_t> step;
  std::optional<int64_t> epoch;
  Phase phase = Phase::none;
  std::optional<Duration> time;
  /// A fault lasts until its rank is started again.
  int attempt = 1;

  bool from_start() const { return !step && !epoch && !time; }

  friend bool operator==(const Trigger&, const Trigger&) = default;

  /// "at step 12", "in the backward phase after epoch 2", "from the start".
  std::string describe() const;

  static void fields(auto& self, auto& field) {
    field("step", self.step);
    field("epoch", self.epoch);
    field("phase", self.phase);
    field("time_s", self.time);
    field("attempt", self.attempt);
  }
};

/// One entry of a scenario's `faults`, checked, with its random choices made.
struct PlannedFault {
  std::string kind;
  ParamValues params;
  std::vector<int> ranks;
  Role process = Role::trainer;
  Trigger at;

  static void fields(auto& self, auto& field) {
    field("kind", self.kind);
    field("params", self.params);
    field("ranks", self.ranks);
    field("process", self.process);
    field("at", self.at);
  }
};

}  // namespace stressrig
