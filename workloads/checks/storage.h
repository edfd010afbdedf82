#pragma once

#include "workloads/checks/check.h"

namespace stressrig {

/// Writes a file in the scratch folder, reads it back without the page cache, and verifies
/// checksums. The file is unlinked at once, so it is never left behind.
Figures check_storage(const CheckRequest& request);

}  // namespace stressrig
