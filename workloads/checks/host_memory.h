#pragma once

#include "workloads/checks/check.h"

namespace stressrig {

/// Writes patterns to `order.size` of memory and verifies them, with a thread on each CPU. The rate
/// is of the bytes written plus those read.
Figure check_host_memory(const CheckRequest& order);

}  // namespace stressrig
