#pragma once

#include <optional>
#include <vector>

#include "harness/model/result.h"
#include "harness/scenario/plan.h"

namespace stressrig {

std::vector<Check> check_expectations(const Plan& plan, const RunResult& result);

/// From the onset of the last fault before `found_at`, one on `rank` if there is such.
std::optional<Duration> latency_of(Duration found_at, std::optional<int> rank,
                                   const std::vector<FaultResult>& faults);

}  // namespace stressrig
