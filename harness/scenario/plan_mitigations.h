#pragma once

#include "core/yaml/error_list.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Reads the normalised `mitigations` of `scenario`. The workload and the detectors must have been
/// planned.
void plan_mitigations(const Node& scenario, Plan& plan, ErrorList& errors);

}  // namespace stressrig
