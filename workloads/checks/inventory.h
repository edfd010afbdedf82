#pragma once

#include "core/files.h"
#include "workloads/checks/check.h"

namespace stressrig {

/// What the node has. Each GPU that is free to be checked gets a figure `gpu` that passes.
Figures take_inventory();

// Its parts. `root` holds sys/.
Figures list_gpus(const fs::path& root);
Figures list_rdma_ports(const fs::path& root);

}  // namespace stressrig
