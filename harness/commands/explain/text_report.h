#pragma once

#include "harness/commands/explain/explanation.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// The human-readable report. Control characters from the logs are escaped.
std::string explanation_text(const Explanation& explanation, const Terminal& terminal);

}  // namespace stressrig
