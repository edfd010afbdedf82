#pragma once

#include "core/files.h"
#include "core/yaml/error_list.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Adds the scenario's normalised `detectors` to the plan.
void plan_detectors(Node& detectors, const fs::path& folder, Plan& plan, ErrorList& errors);

/// Reads the normalised `expect` of `scenario`. The plan must have its faults and detectors.
void plan_expectations(Node& scenario, const fs::path& folder, Plan& plan, ErrorList& errors);

/// Throws YamlError if no detector has this name.
void check_detector(const Node& name, const Plan& plan);

}  // namespace stressrig
