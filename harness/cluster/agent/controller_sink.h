#pragma once

#include <vector>

#include "core/secrets/secrets.h"
#include "harness/cluster/protocol/link.h"
#include "harness/observe/observation_sink.h"

namespace stressrig {

/// Sends a node's observations and other messages to the controller. No observation is sent while
/// the node is muted.
class ControllerSink : public ObservationSink {
 public:
  explicit ControllerSink(Link& link) : link_(&link) {}

  void send(const Message& message) {
    for (std::string& secret : secrets().take_new()) link_->send(SecretSeen{std::move(secret)});
    const auto* observation = muted_ ? std::get_if<Observation>(&message) : nullptr;
    if (observation == nullptr) {
      link_->send(message);
    } else if (!is_measurement(observation->event) && held_.size() < kMaxHeld) {
      held_.push_back(*observation);
    }
  }

  void take(Observation observation) override { send(std::move(observation)); }
  bool congested() const override { return link_->backlog_bytes() > kMaxBacklog; }
  bool muted() const { return muted_; }

  /// Unmuting sends the observations that were held back, as a monitor that resumed would report
  /// them.
  void set_muted(bool muted) {
    muted_ = muted;
    for (const Observation& observation : std::exchange(held_, {})) send(observation);
  }

  /// Unmutes and discards the held observations, which a rebooted node would not remember.
  void reboot() {
    held_.clear();
    muted_ = false;
  }

 private:
  static constexpr size_t kMaxBacklog = size_t{8} << 20;
  static constexpr size_t kMaxHeld = 10'000;

  static bool is_measurement(const Event& event) {
    return std::holds_alternative<Tick>(event) || std::holds_alternative<Activity>(event) ||
           std::holds_alternative<LinkUse>(event) || std::holds_alternative<Sample>(event) ||
           std::holds_alternative<ResourceLimits>(event);
  }

  Link* link_;
  bool muted_ = false;
  std::vector<Observation> held_;
};

}  // namespace stressrig
