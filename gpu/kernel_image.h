#pragma once

#include <string_view>

namespace stressrig::gpu {

/// The fat binary of kernels.cu. Empty in a build without nvcc.
std::string_view kernel_image();

// The names of the kernels in the image.
inline constexpr const char* kFillKernel = "fill";
inline constexpr const char* kVerifyKernel = "verify";
inline constexpr const char* kSpinKernel = "spin";
inline constexpr const char* kStrayKernel = "stray_write";
inline constexpr const char* kAssertKernel = "fail_assertion";

}  // namespace stressrig::gpu
