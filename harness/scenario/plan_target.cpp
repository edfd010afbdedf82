#include "harness/scenario/plan_target.h"

#include <numeric>

#include "core/hash.h"
#include "core/yaml/values.h"
#include "harness/scenario/ranks.h"

namespace stressrig {
namespace {

void draw_if_random(Node& choice, int count, const Plan& plan) {
  if (choice.text != "random") return;
  const uint64_t hash = stable_hash(fmt::format("target of fault {}", plan.faults.size()),
                                    static_cast<uint64_t>(plan.seed));
  choice.text = std::to_string(hash % static_cast<uint64_t>(count));
}

void aim_at_node(Node& target, const FaultKind& kind, const Plan& plan, PlannedFault& fault) {
  if (!target.at("rank").is_default) {
    throw YamlError(target.at("node").key_position, "a target takes 'rank' or 'node', not both");
  }
  std::erase_if(target.children, [](const Node& key) { return key.key == "rank"; });
  Node& node = target.at("node");
  draw_if_random(node, plan.nodes, plan);
  const auto index = node_index(node, plan.nodes);
  node.quoted = !index;
  if (!index) fault.node_name = node.text;
  const bool as_a_whole = kind.reach != NodeScope::ranks && fault.process == Role::trainer;
  if (as_a_whole) fault.node = index.value_or(0);
  fault.ranks.resize(as_a_whole ? 1 : static_cast<size_t>(plan.ranks_per_node()));
  std::iota(fault.ranks.begin(), fault.ranks.end(), index.value_or(0) * plan.ranks_per_node());
}

void aim_at_ranks(Node& rank, const FaultKind& kind, const Plan& plan, PlannedFault& fault) {
  draw_if_random(rank, plan.ranks, plan);
  fault.ranks = ranks_of(rank, plan.ranks);
  if (kind.reach != NodeScope::links) return;
  if (fault.ranks.size() > 1) {
    throw YamlError(rank.position,
                    fmt::format("{} acts on one node's traffic; give it 'target: {{node: 1}}', "
                                "and list it again for another node",
                                kind.name));
  }
  fault.node = fault.ranks.front() / plan.ranks_per_node();
}

}  // namespace

void plan_target(Node& entry, const FaultKind& kind, const Plan& plan, PlannedFault& fault) {
  Node& target = entry.at("target");
  fault.process = enum_in<Role>(target, "process").value_or(Role::trainer);
  if (target.find("node") != nullptr) {
    aim_at_node(target, kind, plan, fault);
  } else {
    aim_at_ranks(target.at("rank"), kind, plan, fault);
  }
  if (fault.node && plan.nodes == 1) {
    throw YamlError(
        entry.at("kind").position,
        fmt::format("{} on a node needs at least two nodes; set 'cluster: {{nodes: 2}}'",
                    kind.name));
  }
  const Node* peer = kind.reach == NodeScope::links ? entry.find("peer") : nullptr;
  if (peer != nullptr && node_index(*peer, plan.nodes) == fault.node && !fault.node_name) {
    throw YamlError(peer->position, "the peer is the target itself");
  }
}

}  // namespace stressrig
