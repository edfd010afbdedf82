#pragma once

// What a person reads after a run. Text from scenarios and jobs cannot steer the terminal.

#include <string>
#include <vector>

#include "harness/model/result.h"
#include "harness/report/phrases.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// The timeline, the cause with its evidence, the verdict and the run's folder.
std::string run_summary(const RunResult& result, const JobView& view, const Terminal& terminal);

/// For a repeat that has nothing new to tell.
std::string run_line(const RunResult& result, const Terminal& terminal);

/// Its verdict, its faults and what came of them.
std::string drawn_run_line(const RunResult& result, const Terminal& terminal);

/// A row for each scenario, and the count of each verdict.
std::string series_summary(const std::vector<RunResult>& results, const Terminal& terminal);

}  // namespace stressrig
