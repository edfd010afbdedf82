#pragma once

#include "harness/model/observation.h"

namespace stressrig {

/// Takes what a monitor observes: the link to the controller under `run`, the recorder under
/// `watch`.
class ObservationSink {
 public:
  ObservationSink() = default;
  ObservationSink(const ObservationSink&) = delete;
  ObservationSink& operator=(const ObservationSink&) = delete;
  virtual ~ObservationSink() = default;

  virtual void take(Observation observation) = 0;

  /// The reader is behind, so the monitor holds back what a job can produce without bound.
  virtual bool congested() const { return false; }
};

}  // namespace stressrig
