#pragma once

#include "core/yaml/node.h"
#include "harness/scenario/plan.h"
#include "injectors/fault.h"

namespace stressrig {

/// Sets a fault's ranks, process and node from its normalised `entry`. A random choice is written
/// back into `entry`.
void plan_target(Node& entry, const FaultKind& kind, const Plan& plan, PlannedFault& fault);

}  // namespace stressrig
