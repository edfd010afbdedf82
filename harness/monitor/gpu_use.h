#pragma once

#include <optional>
#include <string>

namespace stressrig {

/// Whether any kernel ran on the GPU in the driver's last period of sampling. Nothing if NVML,
/// which is loaded at the first call, cannot tell. This has run only against a stand-in for NVML.
std::optional<bool> gpu_is_busy(const std::string& uuid);

}  // namespace stressrig
