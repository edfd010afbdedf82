#pragma once

#include <string>

#include "harness/model/finding.h"

namespace stressrig {

/// Completes "Rank 1's trainer ...".
std::string deed_of(const Finding& finding);

/// What to do next.
std::string advice_for(const Finding& finding);

}  // namespace stressrig
