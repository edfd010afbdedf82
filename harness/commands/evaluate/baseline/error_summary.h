#pragma once

#include <optional>
#include <string>

#include "harness/record/stored_run.h"

namespace stressrig {

/// What a job said of itself and of its trouble, without stressrig's help.
struct JobErrorSummary {
  /// Its frameworks with their versions, its backend and its device.
  std::string stack;
  /// The first telling error after the fault, without what differs from run to run or tells of the
  /// host.
  std::optional<std::string> message;
  /// From the fault's onset to its first error of any kind.
  std::optional<Duration> noticed;
};

JobErrorSummary error_summary_of(const StoredRun& run, const RunResult& result);

}  // namespace stressrig
