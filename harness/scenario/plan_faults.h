#pragma once

#include "core/files.h"
#include "harness/scenario/plan.h"
#include "harness/yaml/node.h"

namespace stressrig {

/// Adds the normalised list `faults` to a plan whose cluster and workload are set. Random ranks and
/// expanded paths are written back into the list. Relative paths start at `folder`.
void plan_faults(Node& faults, const fs::path& folder, Plan& plan);

}  // namespace stressrig
