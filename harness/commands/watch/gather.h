#pragma once

#include "core/files.h"
#include "harness/diagnose/detectors/job_view.h"
#include "harness/diagnose/history.h"
#include "harness/model/result.h"

namespace stressrig {

inline constexpr const char* kWatchName = "watch";

/// A watched job's result, and the view on which its diagnosis is based.
struct WatchResult {
  RunResult result;
  JobView view;
};

WatchResult watch_result_of(const History& history, const std::optional<std::string>& dir);

/// The total size of all parts' journals.
Bytes size_of_parts(const fs::path& run);

/// Writes the run's own files, except the report page, from the parts recorded so far.
WatchResult gather(const fs::path& run);

/// Gathers the run if it has parts that have changed since the last gather.
void gather_stale(const fs::path& run);

}  // namespace stressrig
