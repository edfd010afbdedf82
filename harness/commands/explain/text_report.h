#pragma once

#include "harness/commands/explain/explanation.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// For a person. Text from logs cannot steer the terminal.
std::string explanation_text(const Explanation& explanation, const Terminal& terminal);

}  // namespace stressrig
