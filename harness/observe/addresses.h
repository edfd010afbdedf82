#pragma once

#include <string>
#include <vector>

namespace stressrig {

/// This node's addresses but those of its loopback and link-local ones. The first is the likeliest
/// to be in reach of other nodes: what its name resolves to, or else what ssh came in on.
std::vector<std::string> own_addresses();

/// The text of an in_addr or an in6_addr. An IPv4 address that is mapped into IPv6 reads as IPv4.
std::string address_text(int family, const void* address);

}  // namespace stressrig
