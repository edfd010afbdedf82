#pragma once

#include <string_view>
#include <vector>

#include "injectors/fault.h"

namespace stressrig {

const std::vector<FaultKind>& fault_kinds();

/// Throws if no fault kind has that name.
const FaultKind& fault_kind(std::string_view name);

}  // namespace stressrig
