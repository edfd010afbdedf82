#include "workloads/train/tensor_faults.h"

#include <ATen/TensorOperators.h>
#include <fmt/format.h>

#include <cmath>

#include "probe/stressrig_probe.h"

namespace stressrig::workload {

void watch_gradient(const at::Tensor& first_parameter) {
  first_parameter.register_hook([](const at::Tensor& gradient) {
    if (stressrig_wants(STRESSRIG_GRADIENT) == 0) return;
    stressrig_gradient(std::isfinite(gradient.sum().item<double>()) ? 1 : 0);
  });
}

at::Tensor poison_if_due(const at::Tensor& loss) {
  if (stressrig_fault_due(STRESSRIG_NAN_GRADIENT, nullptr, nullptr) == 0) return loss;
  stressrig_fault_done(STRESSRIG_NAN_GRADIENT, "made the gradient of the loss NaN");
  return loss * std::nan("");
}

void flip_a_bit_if_due(const std::vector<at::Tensor>& parameters) {
  uint64_t rng = 0;
  int bit = 0;
  if (stressrig_fault_due(STRESSRIG_BIT_FLIP, &rng, &bit) == 0) return;
  bit %= 32;
  const size_t which = rng % parameters.size();
  const at::Tensor weights = parameters[which].detach().view(-1);
  const at::Tensor weight = weights.narrow(0, static_cast<int64_t>(rng >> 8) % weights.numel(), 1);
  const auto before = weight.item<float>();
  weight.view(at::kInt).bitwise_xor_(static_cast<int32_t>(1U << bit));
  stressrig_fault_done(STRESSRIG_BIT_FLIP,
                       fmt::format("flipped bit {} in parameter {}, from {:.6g} to {:.6g}", bit,
                                   which, before, weight.item<float>())
                           .c_str());
}

void abort_nccl_if_due(DataParallel& parallel) {
  if (stressrig_fault_due(STRESSRIG_NCCL_ABORT, nullptr, nullptr) != 0 && parallel.abort_nccl()) {
    stressrig_fault_done(STRESSRIG_NCCL_ABORT, "aborted the rank's NCCL communicators");
  }
}

bool skips_all_reduce() {
  if (stressrig_fault_due(STRESSRIG_SKIP_COLLECTIVE, nullptr, nullptr) == 0) return false;
  stressrig_fault_done(STRESSRIG_SKIP_COLLECTIVE, "left out one step's all-reduce of gradients");
  return true;
}

}  // namespace stressrig::workload
