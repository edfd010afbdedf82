#pragma once

#include "harness/commands/validate/request.h"

namespace stressrig {

/// Compares each link with the other links, the baseline and the profile's floors, and checks its
/// NCCL transport. Sets the links' limits. A verdict can only get worse.
void compare_links(Validation& validation, const PassCriteria& criteria);

/// Applies all comparisons and the profile to the measured figures, and sets the verdicts.
Validation judged(Validation measured, const PassCriteria& criteria);

}  // namespace stressrig
