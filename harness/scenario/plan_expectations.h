#pragma once

#include "core/files.h"
#include "harness/scenario/plan.h"
#include "harness/yaml/node.h"

namespace stressrig {

/// Both take their normalised key of a scenario, and throw ScenarioError.
void plan_detectors(Node& detectors, const fs::path& folder, Plan& plan);
/// The plan must have its faults and detectors.
void plan_expectations(const Node& node, Plan& plan);

}  // namespace stressrig
