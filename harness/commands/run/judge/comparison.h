#pragma once

#include <optional>
#include <string>

namespace stressrig {

/// The outcome of comparing two runs' outputs.
struct Comparison {
  /// Empty if the comparison was inconclusive.
  std::optional<bool> same;
  /// What the comparison found, or why it was inconclusive.
  std::string text;
  /// The largest difference between two corresponding weights.
  std::optional<double> difference;
};

}  // namespace stressrig
