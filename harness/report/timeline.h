#pragma once

#include <string>
#include <vector>

#include "harness/model/result.h"

namespace stressrig {

struct TimelineEntry {
  Duration time;
  /// "rank 1", "ranks 0, 2, 3", "23 ranks".
  std::string who;
  std::string what;
};

/// The injected faults, process exits and error messages, in time order. Ranks with the same event
/// share an entry.
std::vector<TimelineEntry> make_timeline(const RunResult& result, const JobView& view);

}  // namespace stressrig
