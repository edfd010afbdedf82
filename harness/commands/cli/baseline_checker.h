#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/commands/evaluate/baseline/changes.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// `run --baseline`: holds runs to their baselines, or replaces those.
class BaselineChecker {
 public:
  /// Reads the baselines of all `plans`. Throws InputError if any is unreadable.
  BaselineChecker(const fs::path& folder, bool updating, Tolerance tolerance,
                  const std::vector<Plan>& plans);

  /// Adds to a run's checks. One that has no baseline is inconclusive.
  void check(RunResult& result) const;

  /// Takes all repeats of one plan, and says what it did. A file changes only where `check` or
  /// `diff` would tell a difference. Throws if the disk refuses.
  std::string update(std::span<const RunResult> repeats);

  /// Repeats have passed in different ways, so that none can stand for them.
  bool met_a_flake() const { return met_a_flake_; }

 private:
  fs::path folder_;
  Tolerance tolerance_;
  std::map<fs::path, std::optional<Baseline>> stored_;
  bool met_a_flake_ = false;
};

}  // namespace stressrig
