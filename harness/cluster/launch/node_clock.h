#pragma once

#include <optional>

#include "harness/cluster/protocol/messages.h"
#include "harness/model/node_events.h"

namespace stressrig {

/// Estimates how far a node's clocks are ahead of this machine's, as NTP does. The node reads its
/// clocks at some point during a heartbeat's round trip, so the fastest round trip gives the best
/// estimate. An estimate's error grows with its age, since clocks drift.
class NodeClock {
 public:
  /// `monotonic` and `wall` are this machine's clocks at the time that `echo` arrived.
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
  /// Assumes a drift of 100 ppm, as between two poor crystals.
  static constexpr int kTimePerDrift = 10'000;

  std::optional<ClockOffset> best_;
  Duration measured_at_{};
};

}  // namespace stressrig
