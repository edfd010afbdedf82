#include "injectors/link_fault.h"

#include "core/error.h"

namespace stressrig {
namespace {

Mechanism switch_mechanism(const HostFeatures& host, Role /*role*/) {
  if (!host.no_switch) return {"switch"};
  return {
      .why = host.no_switch,
      .advice = "use --launcher local, on a host that allows user namespaces and has /dev/net/tun"};
}

const char* verb_for(const PacketAction& packet_action) {
  if (packet_action.loss > 0) return "dropped";
  return packet_action.rate.count > 0 ? "held back" : "delayed";
}

}  // namespace

LinkFault::LinkFault(const Injection& injection, PacketAction packet_action)
    : rule_(&injection.site.links->at(injection.index)) {
  rule_->node = injection.site.node;
  rule_->peer = injection.has("peer") ? static_cast<int>(parse_integer(injection.param("peer")))
                                      : LinkRule::kAllPeers;
  if (rule_->peer == rule_->node) throw Error("the peer is the target itself");
  rule_->direction =
      injection.has("direction")
          ? enum_named<Direction>(injection.param("direction")).value_or(Direction::both)
          : Direction::both;
  rule_->packet_action = packet_action;
  rule_->seed = injection.seed;
  rule_->seen = rule_->hit = 0;
  rule_->active = true;
}

Effect LinkFault::poll() {
  const int64_t hit = rule_->hit;
  if (hit == 0) return {};
  return {.evidence = fmt::format("the switch {} {} of {} packets", verb_for(rule_->packet_action),
                                  hit, rule_->seen.load()),
          .onset = Duration{rule_->first_hit_us.load()}};
}

FaultKind on_links(FaultKind kind) {
  kind.params.push_back({.name = "direction",
                         .type = ParamType::word,
                         .help = "Which of the target node's packets: received, sent or both.",
                         .fallback = "both",
                         .words = names_of(Direction{})});
  kind.params.push_back({.name = "peer",
                         .type = ParamType::integer,
                         .help = "Affect only traffic with the node that has this index."});
  kind.roles = {Role::trainer};
  kind.reach = NodeScope::links;
  kind.causes = {Cause::network};
  kind.has_no_culprit = true;
  kind.needs_no_process = true;
  kind.mechanism = switch_mechanism;
  return kind;
}

}  // namespace stressrig
