// What the faults on GPUs share. They have run only against a stand-in for the driver.
#pragma once

#include <functional>
#include <string>

#include "core/fd.h"
#include "gpu/device.h"
#include "injectors/fault.h"

namespace stressrig {

/// Completes the descriptor of a fault on the trainer's GPU.
FaultKind on_gpu(FaultKind kind);

Mechanism gpu_mechanism(const HostFeatures& host, Role role);

/// The parameter `max_time`, after which a fault ends whatever becomes of stressrig.
Param max_time_param(const char* fallback);

/// Another process on the target's GPU, with a context of its own.
class GpuTenant : public Fault {
 public:
  /// Tells that the fault is in place, with the evidence.
  using Announce = std::function<void(const std::string&)>;
  /// Runs in that process, and is to return at the given reading of monotonic_now().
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
