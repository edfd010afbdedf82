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

/// What was injected, who died how, and what was printed. Ranks that did alike share an entry.
std::vector<TimelineEntry> make_timeline(const RunResult& result, const JobView& view);

}  // namespace stressrig
