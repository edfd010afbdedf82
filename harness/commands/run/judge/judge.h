#pragma once

// The only place where injected faults are compared with what the detectors found.

#include <optional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/analysis.h"
#include "harness/diagnose/history.h"
#include "harness/model/result.h"
#include "harness/scenario/plan.h"

namespace stressrig {

RunResult judge(const Plan& plan, const History& history, const FaultJournal& faults);

/// Whether the job ran to an end with all its faults and limits applied, so that it can be judged.
bool ran_as_planned(const Plan& plan, const History& history, const FaultJournal& faults);

/// Adds a check to a run that passed or failed, and updates its verdict.
void add_check(RunResult& result, Check check);

/// Call this when a check could not be made. A run that passed its other checks becomes
/// inconclusive.
void leave_undecided(RunResult& result, std::string why);

}  // namespace stressrig
