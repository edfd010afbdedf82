#pragma once

#include "core/files.h"
#include "harness/diagnose/detectors/job_view.h"
#include "harness/diagnose/history.h"
#include "harness/model/result.h"

namespace stressrig {

inline constexpr const char* kWatchName = "watch";

/// A watched job's result, with the view that its diagnosis is of.
struct Watched {
  RunResult result;
  JobView view;
};

Watched watched_of(const History& history, const std::optional<std::string>& dir);

/// Of all the parts' journals.
Bytes size_of_parts(const fs::path& run);

/// Writes the run's own files from its parts, as far as those have come; all but the page.
Watched gather(const fs::path& run);

/// Gathers the run if it has parts, and they have grown since that was last done.
void gather_stale(const fs::path& run);

}  // namespace stressrig
