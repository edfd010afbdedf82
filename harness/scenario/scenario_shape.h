#pragma once

#include "core/yaml/shape.h"

namespace stressrig {

/// Every key of a scenario but `matrix` and `x-` keys, which are taken out before it is checked.
const Shape& scenario_shape();

}  // namespace stressrig
