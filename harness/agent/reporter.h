#pragma once

#include <optional>
#include <string>

#include "harness/protocol/link.h"

namespace stressrig {

/// Sends what happens on this node to the controller, timed from the job's launch.
class Reporter {
 public:
  Reporter(Link& link, std::string node) : link_(&link), node_(std::move(node)) {}

  /// `instant` is a reading of monotonic_now().
  Duration since_launch(Duration instant = monotonic_now()) const { return instant - launched_at_; }

  void observe(std::optional<int> rank, Event event, Duration instant = monotonic_now()) {
    link_->send(Observation{
        .time = since_launch(instant), .node = node_, .rank = rank, .event = std::move(event)});
  }

  void record(const FaultEntry& entry) { link_->send(entry); }

  /// The controller is behind: hold back whatever the job can produce without bound.
  bool congested() const { return link_->backlog_bytes() > size_t{8} << 20; }

 private:
  Link* link_;
  std::string node_;
  Duration launched_at_ = monotonic_now();
};

}  // namespace stressrig
