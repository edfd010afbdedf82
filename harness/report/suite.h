#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/result.h"

namespace stressrig {

/// The runs of one scenario with one set of the matrix's values.
struct Repeats {
  std::string title;
  std::vector<const RunResult*> runs;

  /// A job that was only watched counts as inconclusive.
  std::map<Verdict, int> verdicts() const;
  size_t fingerprints() const;

  /// The run that represents the group: the first one with the worst verdict.
  const RunResult& representative() const;

  /// The number of runs that differ from the most common verdict and fingerprint.
  int64_t odd_runs() const;
  /// odd_runs() as a fraction of the started runs. nullopt if fewer than two were started.
  std::optional<double> flakiness() const;
  int64_t started() const;
};

/// The groups are ordered by their first runs, and point into `results`.
std::vector<Repeats> group_repeats(const std::vector<RunResult>& results);

/// Groups with a failure come first. Groups that always passed in the same way come last.
std::vector<Repeats> worst_first(const std::vector<RunResult>& results);

/// "5% (1 of 20)".
std::string flakiness_text(const Repeats& repeats);

/// "3 runs: 2 passed, 1 failed, 0 inconclusive, 0 skipped".
std::string count_verdicts(const std::vector<RunResult>& results);

}  // namespace stressrig
