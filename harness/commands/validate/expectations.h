#pragma once

#include "harness/commands/validate/request.h"

namespace stressrig {

/// Leaves only the ports of those devices that the profile names, if it names any.
void narrow_rdma(CheckedNode& node, const Profile& profile);

/// Applies what a profile says beside floors. What it speaks of, and was not measured, is
/// inconclusive.
void hold_to_profile(CheckedNode& node, const Validation& fleet, const PassCriteria& criteria);

}  // namespace stressrig
