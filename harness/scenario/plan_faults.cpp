#include "harness/scenario/plan_faults.h"

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "core/hash.h"
#include "core/variables.h"
#include "harness/scenario/ranks.h"
#include "harness/yaml/values.h"
#include "injectors/catalogue.h"
#include "injectors/file_fault.h"

namespace stressrig {
namespace {

std::string escape_glob(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// Gives the glob that the node will use, and leaves in `node` the spelling that reads back as it.
std::string resolve_path(Node& node, const fs::path& folder) {
  const std::string start = node.text.starts_with(std::string(kWorkDirVariable) + "/")
                                ? std::string(kWorkDirVariable)
                                : "";
  const std::string given = at_position(node.position, [&] {
    return expand_variables(node.text.substr(start.size()), [](const std::string& name) {
      if (name == "STRESSRIG_WORK_DIR") {
        throw InputError("{}/ can only start a path", kWorkDirVariable);
      }
      return required_variable(name);
    });
  });
  if (given.empty()) throw ScenarioError(node.position, "the path is empty");
  const std::string rest = (escape_glob(folder) / fs::path(given)).lexically_normal();
  node.text = start + escape_variables(rest);
  return start + rest;
}

Trigger trigger_of(const Node& at, Plan& plan) {
  const auto attempt = integer_in(at, "attempt");
  const Trigger trigger{integer_in(at, "step"), integer_in(at, "epoch"),
                        enum_in<Phase>(at, "phase").value_or(Phase::none), duration_in(at, "time"),
                        static_cast<int>(std::min<int64_t>(attempt.value_or(1), INT_MAX))};
  const bool in_phase = trigger.phase != Phase::none;
  const auto moments = std::ssize(at.children) - (in_phase ? 1 : 0) - (attempt ? 1 : 0);
  if (moments != 1 && (moments != 0 || !attempt || in_phase)) {
    throw ScenarioError(at.position, "'at' needs exactly one of step, epoch and time");
  }
  if (trigger.time && in_phase) {
    throw ScenarioError(at.at("phase").position,
                        "a phase goes with a step or an epoch, not with a time");
  }
  if (trigger.attempt > 1 && !plan.command) {
    throw ScenarioError(at.at("attempt").position, "the built-in workload never restarts itself");
  }
  if (in_phase && plan.command && plan.command->progress) {
    throw ScenarioError(at.at("phase").position, "a 'progress' pattern tells no phases");
  }
  const int64_t spare = in_phase ? 1 : 0;
  if (!plan.command && (trigger.step.value_or(0) > plan.workload.steps - spare ||
                        trigger.epoch.value_or(0) > plan.workload.epochs - spare)) {
    plan.warnings.push_back(fmt::format(
        "{}: the job ends after {} steps in {} epochs, so a fault {} never lands",
        at.position.text(), plan.workload.steps, plan.workload.epochs, trigger.describe()));
  }
  if (trigger.time && plan.timeout && *trigger.time >= *plan.timeout) {
    plan.warnings.push_back(fmt::format("{}: the timeout is {}, so a fault {} never lands",
                                        at.position.text(), exact_text(*plan.timeout),
                                        trigger.describe()));
  }
  return trigger;
}

void check_against_command(const Node& node, const FaultKind& kind, const JobCommand& command) {
  const Position& position = node.at("kind").position;
  if (const Node* path = node.find("path"); path != nullptr && path->is_default) {
    throw ScenarioError(
        position,
        fmt::format("{} on your own command needs 'path': a glob of its files", kind.name));
  }
  if (kind.needs_reported_progress && command.progress) {
    throw ScenarioError(position,
                        fmt::format("{} acts when the job reports a step or an epoch, and "
                                    "cannot follow a 'progress' pattern",
                                    kind.name));
  }
}

void check_against_workload(const Node& node, const FaultKind& kind, const PlannedFault& fault,
                            const Plan& plan) {
  const Position& process = node.at("target").at("process").position;
  if (std::ranges::find(kind.roles, fault.process) == kind.roles.end()) {
    throw ScenarioError(process,
                        fmt::format("{} cannot target a {}; expected {}", kind.name,
                                    name_of(fault.process), join_or(name_each(kind.roles))));
  }
  if (plan.command) {
    check_against_command(node, kind, *plan.command);
  } else if (fault.process == Role::launcher) {
    throw ScenarioError(process, "the built-in workload has no launcher");
  } else if (plan.workload.workers == 0 &&
             (kind.needs_loader_processes || fault.process != Role::trainer)) {
    throw ScenarioError(kind.needs_loader_processes ? node.at("kind").position : process,
                        "this fault needs loader processes, and workload.data.workers is 0");
  }
  if (const auto objection = kind.check != nullptr ? kind.check(fault) : std::nullopt) {
    throw ScenarioError(node.at(objection->key).position,
                        fmt::format("{}: {}", objection->key, objection->text));
  }
}

/// Headroom is measured after the first step, and would make room for what a fault took by then.
void check_against_headroom(const Node& node, const PlannedFault& fault, const Plan& plan) {
  if (fault.at.step.value_or(0) > 0 || fault.at.epoch.value_or(0) > 0) return;
  for (const Limit& limit : plan.limits) {
    if (limit.resource == Resource::memory && limit.headroom &&
        std::ranges::find_first_of(fault.ranks, limit.ranks) != fault.ranks.end()) {
      throw ScenarioError(node.position,
                          "the memory headroom is measured after the first step, and would include "
                          "what this fault takes; give it 'at: {step: 1}' or later");
    }
  }
}

PlannedFault plan_fault(Node& node, const fs::path& folder, Plan& plan) {
  const FaultKind& kind = fault_kind(node.at("kind").text);
  PlannedFault fault{.kind = kind.name};
  for (const Param& param : kind.params) {
    if (Node* value = node.find(param.name)) {
      fault.params[param.name] =
          param.type == ParamType::path ? resolve_path(*value, folder) : value->text;
    }
  }
  Node& rank = node.at("target").at("rank");
  if (rank.text == "random") {
    const uint64_t dice = stable_hash(fmt::format("target of fault {}", plan.faults.size()),
                                      static_cast<uint64_t>(plan.seed));
    rank.text = std::to_string(dice % static_cast<uint64_t>(plan.ranks));
  }
  fault.ranks = ranks_of(rank, plan.ranks);
  fault.process = enum_in<Role>(node.at("target"), "process").value_or(Role::trainer);
  if (const Node* at = node.find("at")) fault.at = trigger_of(*at, plan);
  check_against_workload(node, kind, fault, plan);
  if (kind.needs_memory_group) check_against_headroom(node, fault, plan);
  return fault;
}

}  // namespace

void plan_faults(Node& faults, const fs::path& folder, Plan& plan) {
  for (Node& node : faults.children) {
    if (plan.faults.size() == probe::kMaxFaults) {
      throw ScenarioError(node.position,
                          fmt::format("a scenario takes at most {} faults", probe::kMaxFaults));
    }
    plan.faults.push_back(plan_fault(node, folder, plan));
  }
}

}  // namespace stressrig
