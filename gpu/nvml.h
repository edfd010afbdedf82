// GPUs as NVML shows them. It is loaded when it is first needed. This has run only against a
// stand-in.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/health/gpu_events.h"

namespace stressrig::gpu {

struct Listed {
  std::string uuid;
  std::string name;
  /// As sysfs spells it. MIG instances have their GPU's.
  std::string bus_id;
};

struct Listing {
  std::optional<std::string> driver;
  /// One that MIG divides is listed as its instances.
  std::vector<Listed> gpus;
  /// Why NVML cannot be used at all; or a line for each GPU that it counts and cannot use.
  std::optional<std::string> no_nvml;
  std::vector<std::string> failures;
};

/// All that this process may see. NVML pays no heed to CUDA_VISIBLE_DEVICES.
Listing list_gpus();

struct Tenant {
  int pid;
  Bytes memory;
};

/// Reads one GPU, or one MIG instance. Where NVML fails, its readings are empty.
class Sensor {
 public:
  explicit Sensor(std::string uuid);
  Sensor(const Sensor&) = delete;
  Sensor& operator=(const Sensor&) = delete;
  ~Sensor();

  bool works() const { return device_ != nullptr; }
  /// Without the members that tell a job from others.
  GpuState state() const;
  std::optional<int64_t> utilisation() const;
  /// Their ids may be those of another pid namespace.
  std::optional<std::vector<Tenant>> tenants() const;
  /// Those since it was made, or last asked.
  std::vector<Xid> take_xids();

 private:
  std::string uuid_;
  void* device_ = nullptr;
  /// The GPU of which `device_` is an instance, or else the same.
  void* whole_ = nullptr;
  void* events_ = nullptr;
};

}  // namespace stressrig::gpu
