#pragma once

#include <string>
#include <vector>

#include "harness/commands/evaluate/baseline/baseline.h"

namespace stressrig {

/// "How each stack fails", in Markdown: for each fault, what each stack says of it and how soon,
/// beside the true cause.
std::string stacks_page(std::vector<Baseline> baselines);

}  // namespace stressrig
