#pragma once

#include <functional>

#include "harness/model/detector_settings.h"
#include "harness/model/observation.h"

namespace stressrig {

using ObservationHandler = std::function<void(const Observation&)>;

/// Everything that the detectors need to replay a run.
struct ObservationJournal {
  DetectorSettings settings;
  /// Calls the handler with each observation, in order.
  std::function<void(const ObservationHandler&)> read;
};

}  // namespace stressrig
