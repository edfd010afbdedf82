#pragma once

#include <vector>

#include "harness/record/stored_run.h"

namespace stressrig {

/// Faulty runs are scored in three groups, so that none flatters or drags down another.
STRESSRIG_NAMED_ENUM(Group, real, emulated, unobservable)

/// One right answer.
struct Culprit {
  std::vector<Cause> causes;
  std::vector<Cause> effects;
  /// Empty where any answer will do.
  std::vector<int> ranks;
  /// Nothing for a run with only limits.
  std::optional<Duration> onset;
  int64_t step = 0;
};

/// What a stored run's detectors should have said.
struct GroundTruth {
  /// None for a healthy run. With several faults, naming any is right.
  std::vector<Culprit> culprits;
  Group group = Group::real;
  /// Why the run cannot be scored, if it cannot.
  std::optional<std::string> unknown;
};

/// It needs nothing outside the run's folder. Throws InputError if that is damaged.
GroundTruth ground_truth_of(const StoredRun& run, const RunResult& result);

}  // namespace stressrig
