#pragma once

#include "workloads/checks/check.h"

namespace stressrig::workload {

// Each check runs on the requested GPU, or on the CPU if the request names none. They have not been
// run on a real GPU.

/// Sustained matrix products in each precision that the device has.
Figures check_products(const CheckRequest& order);

/// This rank's part in all-reduce, all-gather and reduce-scatter, with every value checked.
Figures check_collectives(const CheckRequest& order);

/// Runs a short training twice, and reports the digest of the weights.
Figures check_training(const CheckRequest& order);

/// Runs the check that the request names.
inline Figures run_torch_check(const CheckRequest& order) {
  if (order.check == "matmul") return check_products(order);
  if (order.check == "collectives") return check_collectives(order);
  if (order.check == "training") return check_training(order);
  throw CannotCheck("this workload has no check '{}'", order.check);
}

}  // namespace stressrig::workload
