#pragma once

#include "core/files.h"
#include "harness/commands/run/judge/comparison.h"

namespace stressrig {

/// Compares the final weights that the probe saved in two folders, rank by rank. With a tolerance
/// of 0 they must be bitwise equal.
Comparison compare_weights(const fs::path& first, const fs::path& second, double tolerance);

}  // namespace stressrig
