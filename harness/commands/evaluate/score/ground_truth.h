#pragma once

#include <vector>

#include "harness/record/stored_run.h"

namespace stressrig {

/// Faulty runs are scored in three separate groups, so that no group skews another's figures.
STRESSRIG_NAMED_ENUM(Group, real, emulated, unobservable)

/// One right answer.
struct Culprit {
  std::vector<Cause> causes;
  std::vector<Cause> effects;
  /// Empty if any rank is accepted.
  std::vector<int> ranks;
  /// nullopt for a run that has only limits.
  std::optional<Duration> onset;
  int64_t step = 0;
};

/// What a stored run's detectors should have said.
struct GroundTruth {
  /// Empty for a healthy run. With several faults, naming any one of them is right.
  std::vector<Culprit> culprits;
  Group group = Group::real;
  /// Why the run cannot be scored, if it cannot.
  std::optional<std::string> unknown;
};

/// Reads only the run's folder. Throws InputError if the record is damaged.
GroundTruth ground_truth_of(const StoredRun& run, const RunResult& result);

}  // namespace stressrig
