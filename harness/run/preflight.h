#pragma once

#include <optional>
#include <string>

#include "harness/protocol/messages.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Why this host cannot run the plan, with what would help, if it cannot.
std::optional<std::string> reason_to_skip(const Plan& plan, const HostReport& host,
                                          bool allow_emulation);

}  // namespace stressrig
