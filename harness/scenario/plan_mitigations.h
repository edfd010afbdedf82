#pragma once

#include "harness/scenario/plan.h"
#include "harness/yaml/node.h"

namespace stressrig {

/// Reads the normalised `mitigations` of `scenario`. The workload and the detectors must have been
/// planned.
void plan_mitigations(const Node& scenario, Plan& plan);

}  // namespace stressrig
