#include "harness/diagnose/detectors/node_views.h"

#include <algorithm>
#include <utility>

namespace stressrig {

void NodeViews::update(const Observation& observation) {
  // A journal's gap marker belongs to no node.
  if (observation.node.empty()) return;
  NodeView& node = nodes_[observation.node];
  latest_ = std::max(latest_, observation.time);
  const Event& event = observation.event;
  if (is_from_the_node(event)) {
    node.heard_at = std::max(node.heard_at, observation.time);
    if (std::exchange(node.silent, false)) --silent_;
  }
  if (std::holds_alternative<NodeSilent>(event)) {
    if (!std::exchange(node.silent, true)) ++silent_;
    node.fell_silent_at = node.heard_at;
  } else if (const auto* clock = std::get_if<ClockOffset>(&event)) {
    node.clock = *clock;
  } else if (const auto* own = std::get_if<NodeAddresses>(&event)) {
    for (const std::string& address : own->addresses) {
      auto& owner = by_address_.try_emplace(address, observation.node).first->second;
      if (owner != observation.node) owner.reset();
    }
  } else if (const auto* link = std::get_if<LinkUse>(&event);
             link != nullptr && link->in_flight && name_at(link->peer) != nullptr) {
    // The links count as busy until the next report is overdue.
    busy_until_ = std::max(busy_until_, observation.time + (link->interval * 7 / 5));
  }
}

const std::string* NodeViews::name_at(const std::string& address) const {
  const auto found = by_address_.find(address);
  if (found == by_address_.end()) return nullptr;
  const auto& name = found->second;
  return name ? &*name : nullptr;
}

}  // namespace stressrig
