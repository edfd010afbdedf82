#pragma once

#include <vector>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {

const std::vector<DetectorKind>& detector_kinds();

}  // namespace stressrig
