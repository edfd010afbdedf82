#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/model/observation.h"

namespace stressrig {

struct NodeView {
  /// The time of the latest observation that the node itself sent.
  Duration heard_at{};
  /// The value of `heard_at` when the node was last found silent.
  std::optional<Duration> fell_silent_at;
  bool silent = false;
  std::optional<ClockOffset> clock;
};

/// The state of a job's nodes, folded from its observations.
class NodeViews {
 public:
  void update(const Observation& observation);

  const std::map<std::string, NodeView>& all() const { return nodes_; }
  bool several() const { return nodes_.size() > 1; }
  bool any_silent() const { return silent_ > 0; }

  /// Null if no node of the job has that address, or if several have, as with Docker's bridge.
  const std::string* name_at(const std::string& address) const;

  /// Whether data was in flight between nodes at the latest report. Waiting ranks are then waiting
  /// for the network.
  bool links_busy() const { return latest_ <= busy_until_; }

 private:
  std::map<std::string, NodeView> nodes_;
  std::map<std::string, std::optional<std::string>> by_address_;
  int silent_ = 0;
  Duration latest_{};
  Duration busy_until_ = Duration::min();
};

}  // namespace stressrig
