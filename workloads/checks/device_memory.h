// These have run only against a stand-in for the driver.
#pragma once

#include "workloads/checks/check.h"

namespace stressrig {

/// Writes patterns to nine tenths of the free memory of the order's GPU, and verifies them there.
/// The rate is of the bytes written plus those read.
Figure check_device_memory(const CheckRequest& order);

/// Copies patterns to each of the order's GPUs, back, and to each of its peers, and verifies them
/// where they arrive. One copy runs at a time, since GPUs share PCIe switches.
Figures check_copies(const CheckRequest& order);

}  // namespace stressrig
