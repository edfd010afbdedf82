#pragma once

#include "harness/record/stored_run.h"

namespace stressrig {

/// Writes the run's report.html from its observations. `result` need not have been stored yet.
/// Throws if the write fails.
void write_run_page(const StoredRun& run, const RunResult& result);

}  // namespace stressrig
