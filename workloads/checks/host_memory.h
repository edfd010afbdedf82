#pragma once

#include "workloads/checks/check.h"

namespace stressrig {

/// Writes patterns to a buffer of the requested size and verifies them, with one thread on each
/// CPU. The rate counts bytes written plus bytes read.
Figure check_host_memory(const CheckRequest& request);

}  // namespace stressrig
