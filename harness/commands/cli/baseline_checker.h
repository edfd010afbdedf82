#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/commands/evaluate/baseline/changes.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Implements `run --baseline`: compares runs with their baselines, or updates the baselines.
class BaselineChecker {
 public:
  /// Reads the baselines of all `plans`. Throws InputError if any is unreadable.
  BaselineChecker(const fs::path& folder, bool updating, Tolerance tolerance,
                  const std::vector<Plan>& plans);

  /// Adds the comparison to the run's checks. A run that has no baseline is inconclusive.
  void check(RunResult& result) const;

  /// Updates a baseline from all repeats of one plan, and returns a message for the user. The file
  /// is rewritten only if `check` or `diff` would report a difference. Throws if the write fails.
  std::string update(std::span<const RunResult> repeats);

  /// Whether some plan's repeats passed with different fingerprints, so that none of them could
  /// become the baseline.
  bool met_a_flake() const { return met_a_flake_; }

 private:
  fs::path folder_;
  Tolerance tolerance_;
  std::map<fs::path, std::optional<Baseline>> stored_;
  bool met_a_flake_ = false;
};

}  // namespace stressrig
