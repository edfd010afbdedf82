#pragma once

#include "harness/scenario/plan.h"
#include "harness/yaml/error_list.h"

namespace stressrig {

/// Reads the normalised `mitigations` of `scenario`. The workload and the detectors must have been
/// planned.
void plan_mitigations(const Node& scenario, Plan& plan, ErrorList& errors);

}  // namespace stressrig
