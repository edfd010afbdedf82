#pragma once

#include "workloads/checks/check.h"

namespace stressrig {

/// Writes a file in `order.scratch`, and reads it back past the cache against checksums. The file
/// has no name, so nothing is left of it however the check ends.
Figures check_storage(const CheckRequest& order);

}  // namespace stressrig
