#pragma once

#include <set>

#include "harness/diagnose/detectors/analysis.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// Warns the user, once per rank and cause, of problems that may last for hours or indefinitely. A
/// problem that ends the job is reported when the job ends.
class Warnings {
 public:
  explicit Warnings(const Terminal& terminal) : terminal_(&terminal) {}

  /// `analysis` must already have seen the observation. Returns the lines to print now.
  std::vector<std::string> follow(const Observation& observation, const Analysis& analysis);

 private:
  const Terminal* terminal_;
  std::set<std::pair<std::optional<int>, Cause>> warned_;
};

}  // namespace stressrig
