#include "harness/commands/evaluate/explore/base_scenario.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/yaml/yaml.h"
#include "harness/scenario/make_plan.h"
#include "injectors/answer_key.h"
#include "injectors/catalogue.h"
#include "injectors/gpu_fault.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// A plan's paths are absolute, so this source name needs no folder.
constexpr const char* kSource = "explored.yaml";

Node yaml(const std::string& text) {
  return parse_yaml(text, kSource);
}

/// The expected diagnosis: a cause of any of the faults, on a rank that any of them targets.
std::optional<Node> diagnosis_for(const Plan& plan) {
  std::set<std::string> causes;
  std::set<int> ranks;
  bool any_rank = false;
  for (const PlannedFault& fault : plan.faults) {
    const AnswerKey key = answer_key_for(fault, plan.setting());
    for (const Cause cause : key.causes) causes.insert(name_of(cause));
    ranks.insert(key.ranks.begin(), key.ranks.end());
    any_rank = any_rank || key.ranks.empty() || key.blind_spot;
  }
  if (causes.empty()) return std::nullopt;
  const auto list = [](const auto& items) {
    return items.size() == 1 ? fmt::format("{}", *items.begin())
                             : fmt::format("[{}]", fmt::join(items, ", "));
  };
  return yaml(fmt::format("diagnosis: {{cause: {}{}}}", list(causes),
                          any_rank ? "" : ", rank: " + list(ranks)));
}

}  // namespace

BaseScenario::BaseScenario(const Plan& plan, const Run& run, std::optional<std::string> path)
    : scenario_(yaml(plan.yaml)),
      setting_(plan.setting()),
      tests_diagnosis_(plan.expect.empty()),
      path_(std::move(path)) {
  std::erase_if(scenario_.children,
                [](const Node& key) { return key.key == "description" || key.key == "tags"; });
  if (scenario_.find("faults") == nullptr) scenario_.set("faults", yaml("[]"));
  bound_time(plan, run.result.duration);
  steps_ = run.result.ranks.empty()
               ? 0
               : std::ranges::min(run.result.ranks, {}, &RankResult::steps).steps;
  for (const auto& [number, rank] : run.view.ranks()) {
    for (const ExitRecord& exit_record : rank.exits) roles_.insert(exit_record.exit.process);
  }
  if (!run.view.launcher().exits.empty()) roles_.insert(Role::launcher);
  if (!plan.command) {
    phases_ = {Phase::data, Phase::forward, Phase::backward, Phase::optimizer};
  } else if (run.view.note("torch")) {
    phases_ = {Phase::backward, Phase::optimizer};
  }
  if (plan.workload.checkpoints || (plan.command && plan.command->checkpoint_path)) {
    phases_.push_back(Phase::checkpoint);
  }

  for (const FaultKind& kind : fault_kinds()) {
    const auto spot = blind_spot_of(kind, setting_);
    // ipc_broken faults shut down a socket, and only the built-in loader connects through sockets.
    const bool out_of_reach =
        (kind.needs_loader_processes && !roles_.contains(Role::loader_worker)) ||
        (kind.causes == std::vector{Cause::ipc_broken} && !roles_.contains(Role::loader_manager));
    const bool lacks_gpu = kind.mechanism == gpu_mechanism && !run.view.note("gpu_uuid");
    const bool never_shows = kind.needs_checkpoints && (tests_diagnosis_ || !plan.restart);
    if (kind.causes.empty() || out_of_reach || lacks_gpu || never_shows ||
        (tests_diagnosis_ && spot && spot->total)) {
      continue;
    }
    if (Rng rng(0); plan_of(draw({kind.name}, rng))) kinds_.push_back(kind.name);
  }
}

/// Sets timeouts, so that the run ends whichever faults are drawn.
void BaseScenario::bound_time(const Plan& plan, Duration taken) {
  const auto set = [&](const char* key, Duration time) {
    scenario_.set(key, yaml(exact_text(Duration(std::chrono::ceil<std::chrono::minutes>(time)))));
  };
  if (tests_diagnosis_ && !plan.hang_grace) scenario_.set("hang_grace", yaml("500ms"));
  // A rank that spins is found only after stall_timeout.
  const Duration enough =
      taken * 10 + 30s + (tests_diagnosis_ ? plan.detection.stall_timeout.value_or(0s) : 0s);
  if (!plan.timeout || (tests_diagnosis_ && *plan.timeout < enough)) set("timeout", enough);
}

Node BaseScenario::draw_fault(const FaultKind& kind, Rng& rng) const {
  Node fault = yaml("kind: " + kind.name);
  for (const auto& [key, value] : kind.draw != nullptr ? kind.draw(rng) : ParamValues{}) {
    fault.set(key, yaml(value));
  }
  if (path_ && std::ranges::count(kind.params, "path", &Param::name) > 0) {
    fault.set("path", scalar_node(*path_, fault.position)).quoted = true;
  }
  std::vector<Role> roles{Role::trainer};
  std::ranges::copy_if(kind.roles, std::back_inserter(roles),
                       [&](Role role) { return roles_.contains(role); });
  // A fault that needs no process affects the whole rank.
  const Role role = kind.needs_no_process ? Role::trainer : rng.one_of(roles);
  fault.set("target", yaml(fmt::format("{{rank: {}, process: {}}}",
                                       rng.between(0, setting_.ranks - 1), name_of(role))));
  // Such a fault prevents the job from starting, so it gets no `at`.
  if (kind.needs_no_process && kind.stops_steps && kind.reach != NodeScope::links) return fault;
  if (steps_ == 0) {
    fault.set("at", yaml(fmt::format("time: {}ms", rng.between(100, 2000))));
    return fault;
  }
  const int64_t step = rng.between(1, std::max(steps_ - kind.steps_to_show, steps_ / 5));
  Node& at = fault.set("at", yaml(fmt::format("step: {}", step)));
  if (!phases_.empty() && kind.steps_to_show == 1 && rng.between(0, 2) == 0) {
    at.set("phase", yaml(name_of(rng.one_of(phases_))));
  }
  if (!tests_diagnosis_ && !kind.momentary && !kind.may_be_momentary && rng.between(0, 1) == 0) {
    fault.set("for", yaml(fmt::format("{}ms", rng.between(1, 30) * 100)));
  }
  return fault;
}

Node BaseScenario::draw(const std::vector<std::string>& kinds, Rng& rng) const {
  Node scenario = scenario_;
  scenario.set("seed", yaml(std::to_string(rng.between(1, 1'000'000))));
  for (const std::string& kind : kinds) {
    scenario.at("faults").children.push_back(draw_fault(fault_kind(kind), rng));
  }
  return scenario;
}

std::optional<Plan> BaseScenario::plan_of(Node scenario) const {
  try {
    if (!tests_diagnosis_) return make_plan(scenario, kSource);
    std::erase_if(scenario.children, [](const Node& key) { return key.key == "expect"; });
    if (const auto expect = diagnosis_for(make_plan(scenario, kSource))) {
      scenario.set("expect", *expect);
    }
    return make_plan(scenario, kSource);
  } catch (const YamlError&) {
    return std::nullopt;
  }
}

}  // namespace stressrig
