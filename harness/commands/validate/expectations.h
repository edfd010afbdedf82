#pragma once

#include "harness/commands/validate/request.h"

namespace stressrig {

/// If the profile names RDMA devices, removes the figures of all other devices' ports.
void narrow_rdma(CheckedNode& node, const Profile& profile);

/// Applies the profile's expectations other than floors. A figure that the profile mentions but
/// that was not measured is inconclusive.
void hold_to_profile(CheckedNode& node, const Validation& fleet, const PassCriteria& criteria);

}  // namespace stressrig
