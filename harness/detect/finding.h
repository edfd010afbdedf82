#pragma once

#include <optional>
#include <string>

#include "core/units.h"
#include "core/vocabulary.h"

namespace stressrig {

/// The steps and epochs that a rank will have finished when a resource runs out.
struct Forecast {
  int64_t step = 0;
  int64_t epoch = 0;

  static void fields(auto& self, auto& field) {
    field("step", self.step);
    field("epoch", self.epoch);
  }
};

struct Finding {
  std::string detector;
  Cause cause = Cause::undetermined;
  int rank = 0;
  Role process = Role::trainer;
  Duration time{};
  int64_t step = 0;
  std::string evidence;
  std::optional<Forecast> forecast;
  /// It says why a process has just ended.
  bool explains_exit = false;

  static void fields(auto& self, auto& field) {
    field("detector", self.detector);
    field("cause", self.cause);
    field("rank", self.rank);
    field("process", self.process);
    field("time_s", self.time);
    field("step", self.step);
    field("evidence", self.evidence);
    field("forecast", self.forecast);
    field("explains_exit", self.explains_exit);
  }
};

}  // namespace stressrig
