#pragma once

#include <re2/re2.h>

#include <optional>
#include <string>

namespace stressrig {

/// What one line of output says of a job's progress.
struct PrintedProgress {
  std::optional<int> rank;
  /// With neither, the line stands for one more step.
  std::optional<int64_t> step;
  std::optional<int64_t> epoch;
};

/// A scenario's `progress`. Its groups are `step`, `epoch` and `rank`; a lone unnamed one is
/// `step`.
class ProgressPattern {
 public:
  explicit ProgressPattern(const std::string& pattern) : pattern_(pattern, RE2::Quiet) {}

  std::optional<PrintedProgress> match(const std::string& line) const;

 private:
  RE2 pattern_;
};

}  // namespace stressrig
