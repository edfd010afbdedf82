#pragma once

#include "harness/commands/validate/session.h"

namespace stressrig {

/// Measures links in so many rounds, and then in those that it takes to place the blame.
void check_links(const Step& step, int rounds, ValidationSession& session, Validation& measured,
                 const PassCriteria& criteria, const ProgressPrinter& say);

}  // namespace stressrig
