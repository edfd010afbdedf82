#pragma once

#include "harness/commands/validate/session.h"

namespace stressrig {

/// Measures links for `rounds` rounds. Extra rounds then determine whether a failure is in a node
/// or in a link.
void check_links(const Step& step, int rounds, ValidationSession& session, Validation& measured,
                 const PassCriteria& criteria, const ProgressPrinter& say);

}  // namespace stressrig
