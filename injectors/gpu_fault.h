// Code shared by the GPU faults. They have only been run against a stand-in for the CUDA driver.
#pragma once

#include <functional>
#include <string>

#include "core/fd.h"
#include "gpu/device.h"
#include "injectors/fault.h"

namespace stressrig {

/// Completes the FaultKind of a fault on the trainer's GPU.
FaultKind on_gpu(FaultKind kind);

Mechanism gpu_mechanism(const HostFeatures& host, Role role);

/// The `max_time` parameter. The fault ends after that time even if stressrig has died.
Param max_time_param(const char* fallback);

/// A co-tenant process on the target's GPU, with its own CUDA context.
class GpuTenant : public Fault {
 public:
  /// Reports that the fault is in place. The argument is the evidence.
  using Announce = std::function<void(const std::string&)>;
  /// Runs in the co-tenant. Must return when monotonic_now() reaches the given deadline.
  using TenantWork = std::function<void(const gpu::Device&, Duration, const Announce&)>;

  GpuTenant(const Injection& injection, const TenantWork& work);
  ~GpuTenant() override;

  Effect poll() override;

 private:
  Target* target_;
  const Process* tenant_ = nullptr;
  Fd news_;
  std::string heard_;
};

}  // namespace stressrig
