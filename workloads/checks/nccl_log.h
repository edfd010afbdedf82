#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stressrig {

/// The worst transport that any channel uses, according to NCCL's INFO log. From worst to best:
/// "Socket", any other network (by NCCL's name for it), "SHM", "P2P".
std::optional<std::string> nccl_transport_in(std::string_view log);

/// Ranks transports in that order. A worse transport gets a higher number.
inline int badness_of(const std::optional<std::string>& transport) {
  if (!transport) return 0;
  return transport == "P2P" ? 1 : transport == "SHM" ? 2 : transport == "Socket" ? 4 : 3;
}

}  // namespace stressrig
