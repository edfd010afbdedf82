#pragma once

// The one place where what was injected meets what was detected.

#include <optional>
#include <string>
#include <vector>

#include "harness/detect/analysis.h"
#include "harness/record/result.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// All that is known of a run.
struct History {
  Analysis analysis;
  std::vector<FaultEntry> fault_journal;
  Duration duration{};
  bool timed_out = false;
  /// Why the job was not started, if this host cannot run it.
  std::optional<std::string> skipped;
  /// Why the job was not run to its end: a signal, or a failure of the harness.
  std::optional<std::string> broken_off;
};

RunResult judge(const Plan& plan, const History& history);

/// Adds a check to a run that passed or failed, and updates its verdict.
void add_check(RunResult& result, Check check);

}  // namespace stressrig
