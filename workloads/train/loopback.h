#pragma once

// Helpers for a job on one machine. They avoid opening a port that other hosts can reach, and avoid
// the back-off in c10d's connection retries.

#include <cstdint>
#include <optional>
#include <string>

#include "core/fd.h"

namespace stressrig::workload {

/// Whether `address` is a numeric IPv4 address of the loopback interface.
bool is_loopback(const std::string& address);

struct Listener {
  Fd socket;
  uint16_t port;
};

/// Port 0 picks a free port.
Listener listen_on_loopback(const std::string& address, int port);

/// Returns once the port accepts a connection, or after 10 s.
void await_listener(const std::string& address, int port);

/// The source address that the kernel would use to reach `host`. Returns nullopt if there is no
/// route, or if the address is a loopback address.
std::optional<std::string> own_address_towards(const std::string& host);

}  // namespace stressrig::workload
