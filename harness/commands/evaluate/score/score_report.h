#pragma once

#include "core/json.h"
#include "harness/commands/evaluate/score/scoring.h"
#include "harness/commands/evaluate/score/thresholds.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// A row for every detector, and the details of those in `chosen`.
std::string score_text(const Scoring& scoring, const std::vector<const Score*>& chosen,
                       const std::vector<ThresholdCheck>& checks, const Terminal& terminal);

Json score_json(const Scoring& scoring, const std::vector<ThresholdCheck>& checks);

}  // namespace stressrig
