#pragma once

#include <string>
#include <vector>

namespace stressrig {

/// This node's addresses, excluding loopback and link-local ones. The address that other nodes can
/// most likely reach comes first: the one that the host name resolves to, or else the one that ssh
/// connected to.
std::vector<std::string> own_addresses();

/// Formats an in_addr or an in6_addr. An IPv4-mapped IPv6 address is formatted as IPv4.
std::string address_text(int family, const void* address);

}  // namespace stressrig
