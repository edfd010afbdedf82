#pragma once

#include "core/files.h"
#include "harness/scenario/plan.h"
#include "harness/yaml/node.h"

namespace stressrig {

/// Both take their normalised key of a scenario, and throw ScenarioError.
void plan_detectors(Node& detectors, const fs::path& folder, Plan& plan);
/// The plan must have its faults and detectors.
void plan_expectations(Node& node, const fs::path& folder, Plan& plan);

/// Refuses a name that is no detector's.
void check_detector(const Node& name, const Plan& plan);

}  // namespace stressrig
