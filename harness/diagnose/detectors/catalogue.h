#pragma once

#include <vector>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {

const std::vector<DetectorSpec>& detector_specs();

/// The kind of the findings that the named detector raises; `ordinary` for a user's own. Stored
/// findings have only the name.
FindingKind finding_kind_of(std::string_view detector);

}  // namespace stressrig
