#pragma once

#include <functional>

#include "core/yaml/node.h"

namespace stressrig {

/// Shrinks a scenario one change at a time, until `still_breaks` rejects every change. With
/// `only_faults`, the job itself is not changed.
Node shrink(Node scenario, bool only_faults, const std::function<bool(const Node&)>& still_breaks);

/// Converts a plan to a scenario, omitting every key whose removal gives the same plan.
std::string briefest_yaml(const std::string& plan_yaml);

}  // namespace stressrig
