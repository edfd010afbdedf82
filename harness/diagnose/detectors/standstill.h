#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {

/// A job in which no rank has finished a step for much longer than usual. In synchronous training
/// all ranks stall together, so what matters is which of them the others are waiting for.
struct Standstill {
  Duration length{};
  /// The ranks that others wait for. Where nobody waits for anybody here, none.
  std::vector<int> awaited;
  /// All that are still running.
  std::vector<int> ranks;
  /// Each of them is in a collective.
  bool all_wait = false;
};

/// At a report of activity. With many ranks, looking at all of them at each would take too long.
bool time_to_look(const DetectorContext& context);

std::optional<Standstill> standstill_of(const JobView& job);

/// How long the rank has to be still before that means anything.
Duration hang_threshold_of(const RankView& rank);

/// For a good part of that time its processes have shown no CPU, I/O, GPU or output activity.
bool is_idle(const RankView& rank);
/// Throughout that time, this process of it has been stopped.
std::optional<Role> stopped_process(const RankView& rank);

/// "in the forward phase after step 12".
std::string place_of(const RankView& rank);

}  // namespace stressrig
