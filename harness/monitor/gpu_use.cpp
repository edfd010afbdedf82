#include "harness/monitor/gpu_use.h"

#include <dlfcn.h>

namespace stressrig {
namespace {

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

template <class... Args>
bool call(void* library, const char* name, Args... args) {
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Args...)>(function)(args...) == 0;
}

}  // namespace

std::optional<bool> gpu_is_busy(const std::string& uuid) {
  static void* const nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  static const bool ready = call(nvml, "nvmlInit_v2");
  void* device = nullptr;
  Utilization use{};
  if (!ready || !call(nvml, "nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) ||
      !call(nvml, "nvmlDeviceGetUtilizationRates", device, &use)) {
    return std::nullopt;
  }
  return use.gpu > 0;
}

}  // namespace stressrig
