#pragma once

#include <string>

#include "core/vocabulary.h"

namespace stressrig {

/// Completes "Rank 1's trainer ...".
std::string deed_of(Cause cause);

/// What to do next.
std::string advice_for(Cause cause);

}  // namespace stressrig
