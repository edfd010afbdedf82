#pragma once

// The one place where what was injected meets what was detected.

#include <optional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/analysis.h"
#include "harness/diagnose/history.h"
#include "harness/model/result.h"
#include "harness/scenario/plan.h"

namespace stressrig {

RunResult judge(const Plan& plan, const History& history, const FaultJournal& faults);

/// The job ran to an end with all its faults and limits, so that it can be judged.
bool ran_as_planned(const Plan& plan, const History& history, const FaultJournal& faults);

/// Adds a check to a run that passed or failed, and updates its verdict.
void add_check(RunResult& result, Check check);

/// A check could not be made, so a run that has passed the others is inconclusive.
void leave_undecided(RunResult& result, std::string why);

}  // namespace stressrig
