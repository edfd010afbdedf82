#pragma once

// The observations that only a job on several nodes, or under a scheduler, has.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/named_enum.h"
#include "core/units.h"

namespace stressrig {

/// Where other nodes reach this one. Only in a job of several.
struct NodeAddresses {
  static constexpr std::string_view kType = "addresses";
  std::vector<std::string> addresses;

  static void fields(auto& self, auto& field) { field("addresses", self.addresses); }
};

/// How the trainers' TCP connections to one other node have fared.
struct LinkUse {
  static constexpr std::string_view kType = "link";
  /// Its address.
  std::string peer;
  Duration interval{};
  /// Acknowledged.
  Bytes bytes;
  int64_t segments = 0;
  /// Sent again, less those that turned out to have arrived. That comes later, so this can be
  /// negative.
  int64_t lost = 0;
  /// Of the busiest connection.
  Duration round_trip{};
  /// Some data is on its way.
  bool in_flight = false;
  /// How long a connection has been sending the same data again without an answer.
  Duration stuck{};

  static void fields(auto& self, auto& field) {
    field("peer", self.peer);
    field("interval_s", self.interval);
    field("bytes", self.bytes);
    field("segments", self.segments);
    field("lost", self.lost);
    field("round_trip_s", self.round_trip);
    field("in_flight", self.in_flight);
    field("stuck_s", self.stuck);
  }
};

// The next three are made where the nodes' observations meet, and not by a node.

/// How far the node's clocks are ahead. Its times have been corrected already.
struct ClockOffset {
  static constexpr std::string_view kType = "clock";
  /// Of the time of day.
  Duration offset{};
  /// Of the clock that observations are timed by, where that is another.
  std::optional<Duration> monotonic_offset;
  /// The most that the estimate can be wrong by, where that is known.
  std::optional<Duration> error;

  static void fields(auto& self, auto& field) {
    field("offset_s", self.offset);
    field("monotonic_offset_s", self.monotonic_offset);
    field("error_s", self.error);
  }
};

/// Nothing has come from the node for this long, while others went on. Its next observation ends
/// that.
struct NodeSilent {
  static constexpr std::string_view kType = "silent";
  Duration length{};

  static void fields(auto& self, auto& field) { field("length_s", self.length); }
};

STRESSRIG_NAMED_ENUM(SchedulerReason, time_limit, preempted, cancelled, node_failure)

/// Slurm says that it has ended the job.
struct SchedulerEnd {
  static constexpr std::string_view kType = "scheduler";
  std::string job;
  SchedulerReason reason = SchedulerReason::cancelled;

  std::string describe() const {
    switch (reason) {
      case SchedulerReason::time_limit: return "Slurm ended job " + job + " at its time limit";
      case SchedulerReason::preempted: return "Slurm preempted job " + job;
      case SchedulerReason::node_failure: return "Slurm ended job " + job + " as a node failed";
      default: return "Slurm job " + job + " was cancelled, as by scancel";
    }
  }

  static void fields(auto& self, auto& field) {
    field("job", self.job);
    field("reason", self.reason);
  }
};

}  // namespace stressrig
