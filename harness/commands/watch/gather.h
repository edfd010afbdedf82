#pragma once

#include "core/files.h"
#include "harness/diagnose/detectors/job_view.h"
#include "harness/diagnose/history.h"
#include "harness/model/result.h"

namespace stressrig {

inline constexpr const char* kWatchName = "watch";

/// A watched job's result, with the view that its diagnosis is of.
struct WatchResult {
  RunResult result;
  JobView view;
};

WatchResult watch_result_of(const History& history, const std::optional<std::string>& dir);

/// Of all the parts' journals.
Bytes size_of_parts(const fs::path& run);

/// Writes the run's own files from its parts, as far as those have come; all but the page.
WatchResult gather(const fs::path& run);

/// Gathers the run if it has parts, and they have grown since that was last done.
void gather_stale(const fs::path& run);

}  // namespace stressrig
