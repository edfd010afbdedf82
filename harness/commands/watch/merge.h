#pragma once

#include <string>
#include <vector>

#include "harness/model/observation.h"

namespace stressrig {

/// What one task has observed.
struct PartJournal {
  std::string node;
  std::optional<int64_t> task;
  /// What its times count from, on the clock that all are put on; and how far its own is ahead.
  Duration origin{};
  Duration clock_offset{};
  bool done = false;
  std::vector<Observation> observations;
};

/// One numbered stream, as if one monitor had seen all nodes. Its times count from the first task's
/// start.
std::vector<Observation> merge(std::vector<PartJournal> parts);

}  // namespace stressrig
