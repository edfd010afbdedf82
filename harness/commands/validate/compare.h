#pragma once

#include "harness/commands/validate/request.h"

namespace stressrig {

/// Holds each link to the others, to those in the baseline and to the floors, and its transport
/// must be the right one. It sets their limits, and only ever worsens a verdict.
void compare_links(Validation& validation, const PassCriteria& criteria);

/// The figures as measured, with all that can be said of them and the verdicts.
Validation judged(Validation measured, const PassCriteria& criteria);

}  // namespace stressrig
