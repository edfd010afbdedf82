#pragma once

#include <functional>

#include "core/yaml/node.h"

namespace stressrig {

/// Makes a scenario smaller, one change at a time, for as long as `still_breaks` accepts one. With
/// `only_faults` the job is left as it is.
Node shrink(Node scenario, bool only_faults, const std::function<bool(const Node&)>& still_breaks);

/// A plan as a scenario, less every key whose absence gives the same plan.
std::string briefest_yaml(const std::string& plan_yaml);

}  // namespace stressrig
