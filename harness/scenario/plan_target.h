#pragma once

#include "core/yaml/node.h"
#include "harness/scenario/plan.h"
#include "injectors/fault.h"

namespace stressrig {

/// Sets the ranks, the process and the node of a fault from its normalised entry. A random choice
/// is written back there.
void plan_target(Node& entry, const FaultKind& kind, const Plan& plan, PlannedFault& fault);

}  // namespace stressrig
