#pragma once

// The terminal output after a run. Control characters from scenarios and jobs are escaped.

#include <string>
#include <vector>

#include "harness/model/result.h"
#include "harness/report/phrases.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// The timeline, the cause with its evidence, the verdict and the run's folder.
std::string run_summary(const RunResult& result, const JobView& view, const Terminal& terminal);

/// One line for a repeat that passed in the same way as the previous run.
std::string run_line(const RunResult& result, const Terminal& terminal);

/// One line for a run of `explore`: its verdict, faults, outcome and diagnosis.
std::string drawn_run_line(const RunResult& result, const Terminal& terminal);

/// A row for each scenario, and the count of each verdict.
std::string series_summary(const std::vector<RunResult>& results, const Terminal& terminal);

}  // namespace stressrig
