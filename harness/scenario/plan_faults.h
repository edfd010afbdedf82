#pragma once

#include "core/files.h"
#include "core/yaml/error_list.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Adds the normalised list `faults` to a plan whose cluster and workload are set. Random ranks and
/// expanded paths are written back into the list. Relative paths start at `folder`. Faults are
/// checked against the workload and the mitigations only if `job_is_known`.
void plan_faults(Node& faults, const fs::path& folder, bool job_is_known, Plan& plan,
                 ErrorList& errors);

}  // namespace stressrig
