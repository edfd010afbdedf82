#pragma once

#include "core/yaml/shape.h"

namespace stressrig {

/// Every key of a scenario except `matrix` and `x-` keys, which are removed before validation.
const Shape& scenario_shape();

}  // namespace stressrig
