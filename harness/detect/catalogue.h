#pragma once

#include <vector>

#include "harness/detect/detector.h"

namespace stressrig {

const std::vector<DetectorKind>& detector_kinds();

}  // namespace stressrig
