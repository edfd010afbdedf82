// Stands in for the CUDA driver and for NVML: one GPU, whose use is $STAND_IN_GPU_USE percent.

#include <cstdlib>
#include <cstring>
#include <numeric>

// NOLINTBEGIN(readability-identifier-naming): these are NVIDIA's names
extern "C" {

int cuCtxGetDevice(int* device) {
  *device = 0;
  return 0;
}

int cuDeviceGetUuid(unsigned char* id, int /*device*/) {
  std::iota(id, id + 16, 0);
  return 0;
}

int nvmlInit_v2() {
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** /*device*/) {
  return std::strcmp(uuid, "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f");
}

int nvmlDeviceGetUtilizationRates(void* /*device*/, unsigned* rates) {
  const char* use = std::getenv("STAND_IN_GPU_USE");
  rates[0] = use != nullptr ? static_cast<unsigned>(std::strtoul(use, nullptr, 10)) : 0;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
