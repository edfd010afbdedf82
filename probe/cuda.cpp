#include "probe/cuda.h"

#include <cstdio>

#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

template <class... Args>
bool call_driver(const char* name, Args... args) {
  const KeepErrno keep;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  void* call = dlsym(driver, name);
  const bool worked = call != nullptr && reinterpret_cast<int (*)(Args...)>(call)(args...) == 0;
  dlclose(driver);
  return worked;
}

}  // namespace

void synchronise_cuda() {
  call_driver("cuCtxSynchronize");
}

void note_gpu() {
  int device = 0;
  std::array<unsigned char, 16> id{};
  if (!call_driver("cuCtxGetDevice", &device) ||
      !call_driver("cuDeviceGetUuid", id.data(), device)) {
    return;
  }
  std::array<char, 48> text{"GPU"};
  size_t length = strlen(text.data());
  for (size_t i = 0; i < id.size(); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    length += static_cast<size_t>(snprintf(text.data() + length, text.size() - length,
                                           starts_group ? "-%02x" : "%02x", id[i]));
  }
  send_note("gpu_uuid", text.data());
}

}  // namespace stressrig::probe
