#pragma once

// What faults ask of the switch between simulated nodes. It is memory that the switch shares with
// all their agents.

#include <array>
#include <atomic>
#include <cstdint>

#include "core/named_enum.h"
#include "core/units.h"
#include "probe/page.h"

namespace stressrig {

/// As the target node sees its traffic.
STRESSRIG_NAMED_ENUM(Direction, both, in, out)

/// What becomes of a packet.
struct PacketAction {
  /// The chance that it is dropped.
  double loss = 0;
  Duration delay{};
  /// A second, in each direction; 0 is no limit.
  Bytes rate;
};

struct LinkRule {
  static constexpr int kAllPeers = -1;

  /// The members below it are set first.
  std::atomic<bool> active;
  int node;
  int peer;
  Direction direction;
  PacketAction packet_action;
  uint64_t seed;

  // Counted by the switch.
  std::atomic<int64_t> seen;
  std::atomic<int64_t> hit;
  /// By monotonic_now().
  std::atomic<int64_t> first_hit_us;

  bool applies(int from, int to) const {
    const auto is_peer = [&](int other) { return peer == kAllPeers || peer == other; };
    return active && ((direction != Direction::in && from == node && is_peer(to)) ||
                      (direction != Direction::out && to == node && is_peer(from)));
  }
};

/// By the fault's place in the scenario.
using LinkRules = std::array<LinkRule, probe::kMaxFaults>;

}  // namespace stressrig
