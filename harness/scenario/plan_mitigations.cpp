#include "harness/scenario/plan_mitigations.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "core/yaml/values.h"
#include "harness/diagnose/detectors/catalogue.h"
#include "harness/scenario/mitigation_kinds.h"
#include "harness/scenario/plan_expectations.h"

namespace stressrig {
namespace {

constexpr const char* kOnSignal = "checkpoint_on_signal";

const MitigationKind& kind_named(const std::string& name) {
  return *std::ranges::find(mitigation_kinds(), name, &MitigationKind::name);
}

void add_flags(const MitigationKind& kind, const Node& node, Plan& plan) {
  ParamValues values;
  for (const Node& key : node.children) values[key.key] = key.text;
  std::ranges::copy(kind.flags(values), std::back_inserter(plan.workload.arguments));
  plan.workload.checkpoints = plan.workload.checkpoints || kind.name == kOnSignal;
}

void check_inside_the_job(const Node& kind, const Node& workload, const Plan& plan) {
  if (plan.command) {
    throw YamlError(kind.position,
                    fmt::format("{} is code inside the built-in workload, and cannot be added "
                                "to your own command; restart and watchdog work with any command",
                                kind.text));
  }
  if (kind.text == "respawn_loader" && plan.workload.workers == 0) {
    throw YamlError(kind.position,
                    "respawn_loader needs loader processes, and workload.data.workers is 0");
  }
  if (kind.text == "bounded_cache" && workload.at("data").at("cache").text != "true") {
    throw YamlError(kind.position, "there is no cache to bound; set workload.data.cache to true");
  }
}

RestartPlan restart_of(const Node& node, Plan& plan) {
  const RestartPlan restart{parse_integer(node.at("max_restarts").text),
                            parse_duration(node.at("backoff").text)};
  if (plan.timeout && restart.backoff >= *plan.timeout) {
    plan.warnings.push_back(
        fmt::format("{}: the timeout is {}, so the run times out during the first backoff",
                    node.at("backoff").position.text(), exact_text(*plan.timeout)));
  }
  return restart;
}

void check_cause(const Node& node, const WatchdogPlan& watchdog) {
  if (!watchdog.cause) return;
  std::vector<std::string> names;
  for (const DetectorSpec& spec : detector_specs()) {
    if (watchdog.detector ? spec.name != *watchdog.detector : !is_standstill(spec.kind)) continue;
    if (std::ranges::count(spec.causes, *watchdog.cause) > 0) return;
    names.push_back(spec.name);
  }
  // A user's own detector may find any cause.
  if (names.empty()) return;
  throw YamlError(node.at("cause").position,
                  fmt::format("the detector {} never finds {}; name another under 'detector'",
                              join_or(names), name_of(*watchdog.cause)));
}

WatchdogPlan watchdog_of(const Node& node, const Plan& plan) {
  WatchdogPlan watchdog{text_in(node, "detector"), enum_in<Cause>(node, "cause")};
  if (watchdog.detector) check_detector(node.at("detector"), plan);
  check_cause(node, watchdog);
  if (node.at("action").text == "end") {
    for (const char* key : {"signal", "grace"}) {
      if (node.find(key) == nullptr) continue;
      throw YamlError(node.at(key).key_position,
                      fmt::format("'{}' is only valid with 'action: checkpoint'", key));
    }
    return watchdog;
  }
  if (!plan.restart) {
    throw YamlError(node.at("action").position,
                    "'action: checkpoint' stops the job, so it must be restarted; add the "
                    "mitigation 'restart'");
  }
  watchdog.warning = parse_signal(text_in(node, "signal").value_or("SIGTERM"));
  watchdog.grace = duration_in(node, "grace").value_or(std::chrono::seconds(30));
  if (!plan.command && watchdog.warning != Signal{SIGTERM}) {
    throw YamlError(node.at("signal").position, "the built-in workload saves on SIGTERM only");
  }
  return watchdog;
}

}  // namespace

void plan_mitigations(const Node& scenario, Plan& plan, ErrorList& errors) {
  const Node* list = scenario.find("mitigations");
  if (list == nullptr) return;
  std::set<std::string> seen;
  for (const Node& node : list->children) {
    const Node& name = node.at("kind");
    if (!seen.insert(name.text).second && name.text != kWatchdog) {
      errors.add({name.position, fmt::format("{} is listed twice", name.text)});
    }
    if (const MitigationKind& kind = kind_named(name.text); kind.flags != nullptr) {
      errors.check([&] { check_inside_the_job(name, scenario.at("workload"), plan); });
      add_flags(kind, node, plan);
    } else if (name.text == kRestart) {
      plan.restart = restart_of(node, plan);
    }
  }
  for (const Node& node : list->children) {
    if (node.at("kind").text != kWatchdog) continue;
    if (!errors.check([&] { plan.watchdogs.push_back(watchdog_of(node, plan)); })) continue;
    if (plan.watchdogs.back().warning && !plan.command && seen.insert(kOnSignal).second) {
      add_flags(kind_named(kOnSignal), {}, plan);
    }
  }
}

}  // namespace stressrig
