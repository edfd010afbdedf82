#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/units.h"

namespace stressrig {

/// A connection as `ss --info` shows it. The counters are totals since the connection opened.
struct TcpConnection {
  uint64_t inode = 0;
  std::string own;
  std::string peer;
  int64_t acknowledged_bytes = 0;
  int64_t segments = 0;
  /// Retransmitted segments, excluding those that the peer reported as duplicates.
  int64_t lost = 0;
  Duration round_trip{};
  bool in_flight = false;
  /// The retransmission timer has expired since the last acknowledgement.
  bool retrying = false;
};

/// The established and connecting TCP sockets of this network namespace. Empty if the kernel does
/// not report them.
std::vector<TcpConnection> tcp_connections();

}  // namespace stressrig
