// These checks have only been run against a stand-in for the CUDA driver.
#pragma once

#include "workloads/checks/check.h"

namespace stressrig {

/// Writes patterns to 90% of the requested GPU's free memory, and verifies them on the GPU. The
/// rate counts bytes written plus bytes read.
Figure check_device_memory(const CheckRequest& request);

/// Copies patterns from the host to each requested GPU, back to the host, and to each peer GPU.
/// Verifies each copy at its destination. Copies run one at a time, because GPUs share PCIe
/// switches.
Figures check_copies(const CheckRequest& request);

}  // namespace stressrig
