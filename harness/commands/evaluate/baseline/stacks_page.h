#pragma once

#include <string>
#include <vector>

#include "harness/commands/evaluate/baseline/baseline.h"

namespace stressrig {

/// The page "How each stack fails", in Markdown. For each fault, it shows the error that each stack
/// prints, the delay until that error, and the true cause.
std::string stacks_page(std::vector<Baseline> baselines);

}  // namespace stressrig
