#pragma once

#include "core/files.h"
#include "core/yaml/error_list.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Fills in `plan.command` from a normalised `workload`, and makes its `cwd` absolute.
void plan_command(Node& workload, const fs::path& folder, Plan& plan, ErrorList& errors);

}  // namespace stressrig
