#pragma once

#include <optional>
#include <string>

namespace stressrig {

/// Of two runs' results.
struct Comparison {
  /// Nothing if it cannot be told.
  std::optional<bool> same;
  /// What was found, or why nothing could be.
  std::string text;
  /// The largest between two weights.
  std::optional<double> difference;
};

}  // namespace stressrig
