#pragma once

#include "harness/model/observation.h"

namespace stressrig {

/// Receives a monitor's observations. The sink is the link to the controller under `run`, and the
/// recorder under `watch`.
class ObservationSink {
 public:
  ObservationSink() = default;
  ObservationSink(const ObservationSink&) = delete;
  ObservationSink& operator=(const ObservationSink&) = delete;
  virtual ~ObservationSink() = default;

  virtual void take(Observation observation) = 0;

  /// True if the reader is behind. The monitor then holds back events that a job can produce
  /// without bound.
  virtual bool congested() const { return false; }
};

}  // namespace stressrig
