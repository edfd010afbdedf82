#pragma once

#include <string>
#include <vector>

#include "harness/commands/watch/shared_run.h"
#include "harness/model/observation.h"

namespace stressrig {

/// What one task has observed.
struct PartJournal {
  std::string node;
  std::optional<int64_t> task;
  /// The zero point of the part's times on the common clock, and how far the node's clock is ahead
  /// of the common clock.
  Duration origin{};
  Duration clock_offset{};
  bool done = false;
  std::vector<Observation> observations;
};

/// The journal has no observations yet.
PartJournal journal_of(const Part& part);

/// Merges the parts into one numbered stream, as if one monitor had seen all nodes. Times are
/// relative to the start of the first task.
std::vector<Observation> merge(std::vector<PartJournal> parts);

}  // namespace stressrig
