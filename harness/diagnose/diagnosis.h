#pragma once

#include <optional>

#include "harness/diagnose/detectors/analysis.h"
#include "harness/model/diagnosis.h"

namespace stressrig {

/// Separates the first cause from its consequences. Returns nullopt if there is no finding to
/// report and the job did not fail.
std::optional<Diagnosis> diagnose(const Analysis& analysis);

}  // namespace stressrig
