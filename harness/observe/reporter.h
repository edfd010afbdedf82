#pragma once

#include <optional>
#include <string>

#include "harness/observe/observation_sink.h"

namespace stressrig {

/// Stamps each event with this node's name and the time since the job's launch, and passes it to a
/// sink.
class Reporter {
 public:
  Reporter(std::string node, ObservationSink& sink) : node_(std::move(node)), sink_(&sink) {}

  Duration launched_at() const { return launched_at_; }
  /// `instant` is a reading of monotonic_now().
  Duration since_launch(Duration instant = monotonic_now()) const { return instant - launched_at_; }

  void observe(std::optional<int> rank, int attempt, Event event,
               Duration instant = monotonic_now());

  bool congested() const { return sink_->congested(); }

 private:
  std::string node_;
  ObservationSink* sink_;
  Duration launched_at_ = monotonic_now();
};

}  // namespace stressrig
