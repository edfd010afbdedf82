#pragma once

#include "workloads/checks/check.h"

namespace stressrig::workload {

// Each runs on the CPU, or else on the order's GPU. On a GPU they have not run.

/// Sustained matrix products in each precision that the device has.
Figures check_products(const CheckRequest& order);

/// This rank's part in all-reduce, all-gather and reduce-scatter, with every value checked.
Figures check_collectives(const CheckRequest& order);

/// A short training, twice. It gives the digest of its weights.
Figures check_training(const CheckRequest& order);

/// That of the three which the order names.
inline Figures run_torch_check(const CheckRequest& order) {
  if (order.check == "matmul") return check_products(order);
  if (order.check == "collectives") return check_collectives(order);
  if (order.check == "training") return check_training(order);
  throw CannotCheck("this workload has no check '{}'", order.check);
}

}  // namespace stressrig::workload
