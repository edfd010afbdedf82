#pragma once

#include "core/files.h"
#include "harness/commands/run/judge/comparison.h"

namespace stressrig {

/// Compares the final weights that the probe has left in two folders, each rank's with the same
/// rank's. With no tolerance they must be equal in every bit.
Comparison compare_weights(const fs::path& first, const fs::path& second, double tolerance);

}  // namespace stressrig
