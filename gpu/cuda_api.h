// The part of the CUDA driver API that stressrig uses. It needs no C++ runtime, so the probe can
// use it too. A test checks these declarations against cuda.h. None of these calls allocates
// managed memory, resets a GPU or changes its settings.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "gpu/call.h"

namespace stressrig::gpu::cuda {

inline constexpr const char* kLibrary = "libcuda.so.1";

/// A context, a module, a kernel or a stream.
using Handle = void*;
using Address = unsigned long long;
using Uuid = std::array<unsigned char, 16>;

inline constexpr int kOutOfMemory = 2;
inline constexpr int kPeerAccessIsOn = 704;
inline constexpr int kMultiprocessorCount = 16;

inline constexpr Function<unsigned> kInit{"cuInit"};
inline constexpr Function<int*> kDriverGetVersion{"cuDriverGetVersion"};
inline constexpr Function<int, const char**> kGetErrorName{"cuGetErrorName"};
inline constexpr Function<int*> kDeviceGetCount{"cuDeviceGetCount"};
inline constexpr Function<int*, int> kDeviceGet{"cuDeviceGet"};
inline constexpr Function<char*, int, int> kDeviceGetName{"cuDeviceGetName"};
/// The first call returns the UUID of the whole GPU. The second returns that of the MIG instance,
/// if the device is one.
inline constexpr Function<Uuid*, int> kDeviceGetUuid{"cuDeviceGetUuid"};
inline constexpr Function<Uuid*, int> kDeviceGetOwnUuid{"cuDeviceGetUuid_v2"};
inline constexpr Function<int*, int, int> kDeviceGetAttribute{"cuDeviceGetAttribute"};
inline constexpr Function<int*, int, int> kDeviceCanAccessPeer{"cuDeviceCanAccessPeer"};
inline constexpr Function<Handle*, int> kPrimaryCtxRetain{"cuDevicePrimaryCtxRetain"};
inline constexpr Function<int> kPrimaryCtxRelease{"cuDevicePrimaryCtxRelease_v2"};
inline constexpr Function<Handle> kCtxSetCurrent{"cuCtxSetCurrent"};
inline constexpr Function<int*> kCtxGetDevice{"cuCtxGetDevice"};
inline constexpr Function<> kCtxSynchronize{"cuCtxSynchronize"};
inline constexpr Function<Handle, unsigned> kCtxEnablePeerAccess{"cuCtxEnablePeerAccess"};
inline constexpr Function<size_t*, size_t*> kMemGetInfo{"cuMemGetInfo_v2"};
inline constexpr Function<Address*, size_t> kMemAlloc{"cuMemAlloc_v2"};
inline constexpr Function<Address> kMemFree{"cuMemFree_v2"};
inline constexpr Function<void**, size_t, unsigned> kMemHostAlloc{"cuMemHostAlloc"};
inline constexpr Function<void*> kMemFreeHost{"cuMemFreeHost"};
inline constexpr Function<Address, const void*, size_t> kMemcpyHtoD{"cuMemcpyHtoD_v2"};
inline constexpr Function<void*, Address, size_t> kMemcpyDtoH{"cuMemcpyDtoH_v2"};
inline constexpr Function<Address, Handle, Address, Handle, size_t> kMemcpyPeer{"cuMemcpyPeer"};
inline constexpr Function<Handle*, const void*> kModuleLoadData{"cuModuleLoadData"};
inline constexpr Function<Handle*, Handle, const char*> kModuleGetFunction{"cuModuleGetFunction"};
inline constexpr Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, Handle, void**, void**>
    kLaunchKernel{"cuLaunchKernel"};

struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;
};

/// Launches the kernel `name` on the default stream of the current context.
template <class... Args>
int launch(void* driver, Handle module, const char* name, Grid grid, Args... args) {
  Handle kernel = nullptr;
  if (const int status = call(driver, kModuleGetFunction, &kernel, module, name)) return status;
  std::array<void*, sizeof...(args)> pointers{static_cast<void*>(&args)...};
  return call(driver, kLaunchKernel, kernel, grid.blocks, 1, 1, grid.threads, 1, 1, 0, nullptr,
              pointers.data(), nullptr);
}

/// The driver's name for `status`, such as "CUDA_ERROR_ILLEGAL_ADDRESS".
inline const char* error_name(void* driver, int status) {
  const char* name = nullptr;
  if (status == kNoSuchFunction) return "the driver has no such function";
  return call(driver, kGetErrorName, status, &name) == 0 ? name : "an unknown error";
}

using UuidText = std::array<char, 48>;

/// Writes the device's UUID in the format of NVML and CUDA_VISIBLE_DEVICES: "GPU-..." or "MIG-...".
inline int get_uuid(void* driver, int device, UuidText& text) {
  Uuid whole{};
  if (const int status = call(driver, kDeviceGetUuid, &whole, device)) return status;
  Uuid own = whole;
  call(driver, kDeviceGetOwnUuid, &own, device);
  text = own == whole ? UuidText{"GPU"} : UuidText{"MIG"};
  for (size_t i = 0, length = strlen(text.data()); i < own.size(); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    length += static_cast<size_t>(snprintf(text.data() + length, text.size() - length,
                                           starts_group ? "-%02x" : "%02x", own[i]));
  }
  return 0;
}

}  // namespace stressrig::gpu::cuda
