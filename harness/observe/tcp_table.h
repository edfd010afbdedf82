#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/units.h"

namespace stressrig {

/// What `ss --info` shows of a connection. The counts are from its start.
struct TcpConnection {
  uint64_t inode = 0;
  std::string own;
  std::string peer;
  int64_t acknowledged_bytes = 0;
  int64_t segments = 0;
  /// Sent again, and not reported by the peer as received twice.
  int64_t lost = 0;
  Duration round_trip{};
  bool in_flight = false;
  /// Its timer has run out since the last answer.
  bool retrying = false;
};

/// The open and opening connections of this network namespace. None if the kernel does not tell.
std::vector<TcpConnection> tcp_connections();

}  // namespace stressrig
