#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stressrig {

/// The worst that NCCL's log at the level INFO shows its channels to use: a network by NCCL's name
/// for it, with "Socket" before all others; else "SHM"; else "P2P".
std::optional<std::string> nccl_transport_in(std::string_view log);

/// Higher for one that is further up that order.
inline int badness_of(const std::optional<std::string>& transport) {
  if (!transport) return 0;
  return transport == "P2P" ? 1 : transport == "SHM" ? 2 : transport == "Socket" ? 4 : 3;
}

}  // namespace stressrig
