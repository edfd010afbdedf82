#pragma once

#include <optional>

#include "harness/cluster/protocol/messages.h"
#include "harness/model/node_events.h"

namespace stressrig {

/// Estimates how far a node's clocks are ahead of this machine's, as NTP does. The node read them
/// at some point of a heartbeat's round trip, so the quickest trip gives the best estimate. That
/// loses worth with age, since clocks drift.
class NodeClock {
 public:
  /// The last two are this machine's clocks when `echo` came back.
  void add(const Heartbeat& echo, Duration monotonic, Duration wall) {
    const Duration half = (monotonic - echo.sent) / 2;
    if (best_ &&
        half > best_->error.value_or(Duration{}) + ((monotonic - measured_at_) / kTimePerDrift)) {
      return;
    }
    best_ = ClockOffset{echo.wall - (wall - half), echo.monotonic - (monotonic - half), half};
    measured_at_ = monotonic;
  }

  ClockOffset offset() const { return best_.value_or(ClockOffset{}); }

 private:
  /// 100 parts in a million: two poor crystals that drift apart.
  static constexpr int kTimePerDrift = 10'000;

  std::optional<ClockOffset> best_;
  Duration measured_at_{};
};

}  // namespace stressrig
