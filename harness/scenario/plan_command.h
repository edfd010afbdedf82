#pragma once

#include "core/files.h"
#include "harness/scenario/plan.h"
#include "harness/yaml/node.h"

namespace stressrig {

/// Fills in `plan.command` from a normalised `workload`, and makes its `cwd` absolute.
void plan_command(Node& workload, const fs::path& folder, Plan& plan);

}  // namespace stressrig
