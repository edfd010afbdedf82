#pragma once

// Faults and observations on tensors, carried out at the probe's request. The Python hook does the
// same for other jobs.

#include <ATen/core/Tensor.h>

#include <vector>

#include "workloads/train/data_parallel.h"

namespace stressrig::workload {

/// Reports whether this rank's local gradient of the first layer is finite, if the probe asks for
/// that.
void watch_gradient(const at::Tensor& first_parameter);

/// Returns the loss to run the backward pass from: `loss`, or NaN when nan_gradient is due.
at::Tensor poison_if_due(const at::Tensor& loss);
void flip_a_bit_if_due(const std::vector<at::Tensor>& parameters);
bool skips_all_reduce();

void abort_nccl_if_due(DataParallel& parallel);

}  // namespace stressrig::workload
