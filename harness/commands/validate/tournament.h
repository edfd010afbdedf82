#pragma once

#include "harness/commands/validate/inspection.h"

namespace stressrig {

/// Measures links in so many rounds, and then in those that it takes to place the blame.
void check_links(const Step& step, int rounds, Inspection& inspection, Validation& measured,
                 const Standards& standards, const Say& say);

}  // namespace stressrig
