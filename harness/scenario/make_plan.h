#pragma once

#include "core/files.h"
#include "harness/scenario/plan.h"
#include "harness/yaml/node.h"

namespace stressrig {

/// Checks a scenario without a matrix, which came from `file`. Throws ScenarioError.
Plan make_plan(Node scenario, const fs::path& file);

}  // namespace stressrig
