#pragma once

#include <set>

#include "harness/diagnose/detectors/analysis.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// Tells the user, once each, of trouble that may go on for hours or for ever. What ends the job is
/// told at its end.
class Warnings {
 public:
  explicit Warnings(const Terminal& terminal) : terminal_(&terminal) {}

  /// `analysis` has seen the observation. Gives the lines that are to be printed now.
  std::vector<std::string> follow(const Observation& observation, const Analysis& analysis);

 private:
  const Terminal* terminal_;
  std::set<std::pair<std::optional<int>, Cause>> warned_;
};

}  // namespace stressrig
