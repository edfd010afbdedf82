#pragma once

#include <optional>
#include <string>

#include "harness/record/stored_run.h"

namespace stressrig {

/// What a job itself reported about its stack and its failure, independent of the diagnosis.
struct JobErrorSummary {
  /// The job's frameworks with their versions, its backend and its device.
  std::string stack;
  /// The first informative error after the fault, or else the first vague one. Parts that vary
  /// between runs or identify the host are removed.
  std::optional<std::string> message;
  /// From the fault's onset to the job's first error of any kind.
  std::optional<Duration> noticed;
};

JobErrorSummary error_summary_of(const StoredRun& run, const RunResult& result);

}  // namespace stressrig
