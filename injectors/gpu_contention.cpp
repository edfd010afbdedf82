#include "injectors/gpu_fault.h"

namespace stressrig {
namespace {

/// Kernels are short, so that the GPU is free soon after the fault is undone.
constexpr Duration kKernelLength = std::chrono::milliseconds(20);

void keep_busy(const gpu::Device& device, Duration until, const GpuTenant::Announce& announce) {
  for (bool first = true; first || monotonic_now() < until; first = false) {
    device.spin(kKernelLength);
    device.synchronise();
    if (first) announce("a co-tenant runs kernels on the GPU without a pause");
  }
}

}  // namespace

FaultKind gpu_contention_kind() {
  return on_gpu({
      .name = "gpu_contention",
      .summary = "Starts a co-tenant whose kernels compete for the trainer's GPU.",
      .params = {max_time_param("5m")},
      .causes = {Cause::straggler},
      .steps_to_show = 70,
      .inject = [](const Injection& injection) -> std::unique_ptr<Fault> {
        return std::make_unique<GpuTenant>(injection, keep_busy);
      },
  });
}

}  // namespace stressrig
