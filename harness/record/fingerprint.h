#pragma once

// Stored runs are compared by fingerprint, so neither the text nor its hash may change for a run
// that format 1 can describe.

#include <string>

#include "harness/model/result.h"

namespace stressrig {

/// How a run failed: its outcome, the planned faults and whether they fired, the cause, the
/// culprit, and the culprit's exit and first symptom. Survivors race with each other, so they are
/// left out, as are mechanisms, node names, times and wording.
std::string fingerprint_text(const RunResult& result);

/// "SIGKILL", "error", "clean" or "ended by the harness".
std::string kind_of_exit(const RankResult& rank);

/// Stores the fingerprint text and its hash in `result`.
void add_fingerprint(RunResult& result);

}  // namespace stressrig
