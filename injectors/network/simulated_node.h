#pragma once

// A simulated node is a network namespace with its own host name. Apart from loopback, its only
// interface is a TUN device connected to a port of the Switch. So it can reach only the other
// nodes.

#include <cstdint>
#include <optional>
#include <string>

#include "core/files.h"

namespace stressrig {

inline constexpr int kMaxSimulatedNodes = 256;
inline constexpr const char* kSimulatedInterface = "eth0";
/// 10.77.0.1, the address of node 0. The other nodes have consecutive addresses.
inline constexpr uint32_t kFirstSimulatedAddress = 0x0a4d0001;

inline std::string simulated_node_name(int node) {
  return "n" + std::to_string(node);
}

/// Why this user cannot create simulated nodes on this host, or nullopt if they can.
std::optional<std::string> no_simulated_nodes();

/// Gives the calling process the privileges to create simulated nodes, and an /etc/hosts with their
/// names.
void prepare_simulated_nodes(int count);

/// Moves the calling process into a new simulated node. Returns the TUN descriptor, which is the
/// node's switch port.
Fd enter_simulated_node(int node);

}  // namespace stressrig
