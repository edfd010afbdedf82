#pragma once

#include <optional>
#include <vector>

#include "harness/model/result.h"
#include "harness/scenario/plan.h"

namespace stressrig {

std::vector<Check> check_expectations(const Plan& plan, const RunResult& result);

/// The time from the onset of the last fault before `found_at` to `found_at`. A fault on `rank` is
/// preferred, if there is one.
std::optional<Duration> latency_of(Duration found_at, std::optional<int> rank,
                                   const std::vector<FaultResult>& faults);

}  // namespace stressrig
