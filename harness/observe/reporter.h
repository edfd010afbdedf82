#pragma once

#include <functional>
#include <string>

#include "harness/cluster/protocol/messages.h"

namespace stressrig {

/// Passes on what happens on this node, timed from the job's launch.
class Reporter {
 public:
  Reporter(std::string node, std::function<void(Message)> send, std::function<bool()> congested)
      : node_(std::move(node)), send_(std::move(send)), congested_(std::move(congested)) {}

  Duration launched_at() const { return launched_at_; }
  /// `instant` is a reading of monotonic_now().
  Duration since_launch(Duration instant = monotonic_now()) const { return instant - launched_at_; }

  void observe(std::optional<int> rank, int attempt, Event event,
               Duration instant = monotonic_now());
  void record(const FaultEntry& entry) { send_(entry); }
  void tell(const Message& message) { send_(message); }

  /// The reader is behind: hold back whatever the job can produce without bound.
  bool congested() const { return congested_(); }

 private:
  std::string node_;
  std::function<void(Message)> send_;
  std::function<bool()> congested_;
  Duration launched_at_ = monotonic_now();
};

}  // namespace stressrig
