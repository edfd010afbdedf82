#pragma once

// A simulated node is a network namespace and a host name. Its one interface is a TUN device whose
// far end is a port of the Switch, so it reaches the other nodes and nothing else.

#include <cstdint>
#include <optional>
#include <string>

#include "core/files.h"

namespace stressrig {

inline constexpr int kMaxSimulatedNodes = 256;
inline constexpr const char* kSimulatedInterface = "eth0";
/// 10.77.0.1. The others follow it.
inline constexpr uint32_t kFirstSimulatedAddress = 0x0a4d0001;

inline std::string simulated_node_name(int node) {
  return "n" + std::to_string(node);
}

/// Why this user cannot have simulated nodes on this host, if they cannot.
std::optional<std::string> no_simulated_nodes();

/// Gives the calling process the right to make them, and an /etc/hosts that knows their names.
void prepare_simulated_nodes(int count);

/// Moves the calling process onto a new one, and gives its port.
Fd enter_simulated_node(int node);

}  // namespace stressrig
