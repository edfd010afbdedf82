#include "harness/commands/validate/session.h"

#include <thread>

namespace stressrig {

ValidationSession::ValidationSession(const ValidationRequest& request, Fleet& fleet,
                                     SignalReader& signals, Validation& measured)
    : request_(&request), fleet_(&fleet), signals_(&signals), measured_(&measured) {}

void ValidationSession::query_nodes() {
  const auto answers = fleet_->query_each_host({.all_reserve_rendezvous = true}, signals_->fd());
  if (!answers) throw Interrupted(signals_->take());
  for (int index = 0; const auto& answer : *answers) {
    const std::string name = request_->node_name.value_or(fleet_->name(index));
    CheckedNode& result = measured_->nodes.emplace_back(CheckedNode{name, wall_clock_now()});
    if (answer) {
      candidates_[name] = {index, answer->host, answer->rendezvous.value_or(Rendezvous())};
      candidates_[name].host.node = name;
    } else {
      result.put(unreachable(fleet_->loss_reason(index)));
    }
    ++index;
  }
}

CheckedNode& ValidationSession::result_of(const std::string& node) {
  return *std::ranges::find(measured_->nodes, node, &CheckedNode::node);
}

std::vector<std::vector<RemoteCommandDone>> ValidationSession::send(
    const std::vector<CommandGroup>& teams, bool is_timed) {
  // Simulated nodes would slow each other down.
  const size_t at_once = !request_->simulated() ? teams.size()
                         : is_timed             ? 1
                                                : std::max(std::thread::hardware_concurrency(), 1U);
  auto outcomes = dispatch(*fleet_, *signals_, teams, at_once);
  std::erase_if(candidates_, [&](const auto& entry) {
    const int index = entry.second.index;
    if (fleet_->gone(index)) result_of(entry.first).put(unreachable(fleet_->loss_reason(index)));
    return fleet_->gone(index);
  });
  return outcomes;
}

std::map<std::string, Figures> ValidationSession::run(
    const Step& step, const std::optional<std::set<std::string>>& only) {
  std::map<std::string, Figures> found;
  std::vector<CommandGroup> teams;
  std::vector<std::string> owners;
  for (const auto& [name, node] : candidates_) {
    if (only && !only->contains(name)) continue;
    for (const CommandGroup& team : command_groups_for(step, node, *request_)) {
      if (step.kind->needs_libtorch && node.host.no_workload) {
        found[name] = {{.name = step.name(),
                        .verdict = Verdict::inconclusive,
                        .detail = *node.host.no_workload,
                        .check = step.kind->name}};
        continue;
      }
      teams.push_back(team);
      owners.push_back(name);
    }
  }
  const auto outcomes = send(teams, step.on_gpu || !step.kind->rates.empty());
  for (size_t i = 0; i < teams.size(); ++i) {
    std::ranges::copy(figures_from(step, teams[i], outcomes[i]),
                      std::back_inserter(found[owners[i]]));
  }
  return found;
}

void ValidationSession::run(const CommandCheck& command) {
  std::vector<CommandGroup> teams;
  std::vector<std::string> owners;
  for (const auto& [name, node] : candidates_) {
    teams.push_back({{.node = node.index, .words = command.words, .timeout = command.timeout}});
    owners.push_back(name);
  }
  const auto outcomes = send(teams, true);
  for (size_t i = 0; i < teams.size(); ++i) {
    const RemoteCommandDone& done = outcomes[i].front();
    Figure figure{.name = command.name, .part = "command", .check = command.name};
    if (done.failure) {
      figure.flag(Verdict::fail, fmt::format("{} {}{}", command.words.front(), *done.failure,
                                             last_error_in(done.output)));
    }
    result_of(owners[i]).put(figure);
  }
}

std::vector<CheckedLink> ValidationSession::run(
    const Step& step, const std::vector<std::pair<std::string, std::string>>& pairs) {
  std::vector<CommandGroup> teams;
  std::vector<CheckedLink> links;
  for (const auto& [first, second] : pairs) {
    if (!candidates_.contains(first) || !candidates_.contains(second)) continue;
    teams.push_back(
        command_group_for_link(step, candidates_.at(first), candidates_.at(second), *request_));
    links.push_back({{first, second},
                     {.name = step.on_gpu ? "gpu_link" : "link",
                      .unit = "GB/s",
                      .rule = Rule::network,
                      .check = kLinks}});
  }
  const auto outcomes = send(teams, true);
  for (size_t i = 0; i < teams.size(); ++i) {
    Figure& link = links[i].figure;
    for (const Figure& figure : figures_from(step, teams[i], outcomes[i])) {
      if (figure.name == "gpu_health") {
        report_to_owner(figure, links[i].nodes);
        continue;
      }
      if (figure.verdict != Verdict::pass) link.flag(figure.verdict, figure.detail);
      if (figure.name == "nccl_transport") link.text = figure.text;
      if (!figure.name.ends_with("all_reduce")) continue;
      link.value = figure.value;
      // A CPU figure's kind names the first node's processor, which is irrelevant to the link.
      link.kind = step.on_gpu ? figure.kind : figure.detail;
    }
  }
  // Drop the links of lost nodes. A lost node has already failed, and its partner must not fail
  // too.
  std::erase_if(links, [&](const CheckedLink& link) {
    return !candidates_.contains(link.nodes[0]) || !candidates_.contains(link.nodes[1]);
  });
  return links;
}

void ValidationSession::report_to_owner(const Figure& figure,
                                        const std::vector<std::string>& nodes) {
  for (const std::string& name : nodes) {
    const auto node = candidates_.find(name);
    if (node != candidates_.end() &&
        std::ranges::count(node->second.gpus, figure.gpu_uuid.value_or("")) > 0) {
      result_of(name).put(figure);
    }
  }
}

std::vector<std::string> ValidationSession::able_to_pair(const Step& step) {
  std::vector<std::string> names;
  for (const auto& [name, node] : candidates_) {
    const bool failed_alone =
        std::ranges::any_of(result_of(name).checks, [&](const Figure& figure) {
          return figure.name == Step{check_named(kCollectives), step.on_gpu}.name();
        });
    const bool has_device =
        !step.on_gpu || (!node.gpus.empty() && !node.gpus.back().starts_with("MIG-"));
    if (has_device && !node.host.no_workload && !failed_alone) names.push_back(name);
  }
  return names;
}

void ValidationSession::adopt_gpus(const std::string& node, const Figures& inventory) {
  const auto candidate = candidates_.find(node);
  if (candidate == candidates_.end()) return;
  std::vector<std::string>& gpus = candidate->second.gpus;
  for (const Figure& figure : inventory) {
    if (figure.name == "gpu" && figure.gpu_uuid && figure.verdict == Verdict::pass) {
      gpus.push_back(*figure.gpu_uuid);
    }
  }
  std::ranges::stable_partition(gpus,
                                [](const std::string& uuid) { return !uuid.starts_with("MIG-"); });
}

bool ValidationSession::any_gpus() const {
  return std::ranges::any_of(candidates_,
                             [](const auto& entry) { return !entry.second.gpus.empty(); });
}

}  // namespace stressrig
