#pragma once

#include <re2/re2.h>

#include <optional>
#include <string>

namespace stressrig {

/// The progress parsed from one line of a job's output.
struct PrintedProgress {
  std::optional<int> rank;
  /// A line with neither `step` nor `epoch` counts as one more step.
  std::optional<int64_t> step;
  std::optional<int64_t> epoch;
};

/// A scenario's `progress` regular expression. Its named groups are `step`, `epoch` and `rank`. A
/// single unnamed group is taken as `step`.
class ProgressPattern {
 public:
  explicit ProgressPattern(const std::string& pattern) : pattern_(pattern, RE2::Quiet) {}

  std::optional<PrintedProgress> match(const std::string& line) const;

 private:
  RE2 pattern_;
};

}  // namespace stressrig
