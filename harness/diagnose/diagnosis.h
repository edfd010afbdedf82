#pragma once

#include <optional>

#include "harness/diagnose/detectors/analysis.h"
#include "harness/model/diagnosis.h"

namespace stressrig {

/// Separates the first cause from its consequences. Nothing if nothing was found or failed.
std::optional<Diagnosis> diagnose(const Analysis& analysis);

}  // namespace stressrig
