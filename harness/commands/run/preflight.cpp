#include "harness/commands/run/preflight.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "harness/cluster/launch/launcher.h"
#include "injectors/catalogue.h"
#include "injectors/gpu_fault.h"

namespace stressrig {
namespace {

std::optional<std::string> why_unsupported(const std::string& what, const Mechanism& mechanism,
                                           bool allow_emulation) {
  if (mechanism.name && (allow_emulation || !mechanism.emulated)) return std::nullopt;
  return fmt::format("{} {} here: {}; {}", what,
                     mechanism.name ? "would be emulated" : "is not possible",
                     mechanism.why.value_or(""), mechanism.advice.value_or(""));
}

/// The ranks on one machine.
struct Share {
  int first;
  int count;

  int64_t among(const std::vector<int>& ranks) const {
    return std::ranges::count_if(ranks,
                                 [&](int rank) { return rank >= first && rank < first + count; });
  }
};

/// A memory limit, whether absolute or given as headroom, caps what a rank can use.
Bytes memory_needed(const Plan& plan, Share share) {
  Bytes total = plan.workload.memory_per_rank * share.count;
  for (const Limit& limit : plan.limits) {
    if (limit.resource != Resource::memory) continue;
    const Bytes most = Bytes{limit.amount} + (limit.headroom ? kGiB : Bytes{});
    total =
        total - std::max(plan.workload.memory_per_rank - most, Bytes{}) * share.among(limit.ranks);
  }
  return total;
}

bool has_gpus(const HostReport& host) {
  return host.workload.contains("gpus") && host.workload.at("gpus") != "0";
}

std::optional<std::string> lack_of_gpus(const Plan& plan, const HostReport& host) {
  if (plan.device == "cuda" && plan.command) {
    if (!host.gpu_driver) return "the device is cuda, and this host has no NVIDIA driver";
  } else if (plan.device == "cuda") {
    if (!host.workload.contains("cuda")) {
      return "the device is cuda, and the workload was built without CUDA";
    }
    if (!has_gpus(host)) return "the device is cuda, and this host has no usable GPU";
  }
  return std::nullopt;
}

std::optional<std::string> why_fault_unsupported(const PlannedFault& fault, const Plan& plan,
                                                 const HostReport& host, bool allow_emulation) {
  const FaultKind& kind = fault_kind(fault.kind);
  if (!needs_gpu(kind, fault)) {
    return why_unsupported(fault.kind, kind.mechanism(host.features, fault.process),
                           allow_emulation);
  }
  if (plan.device == "cpu") return fault.kind + " needs a GPU here, and the device is cpu";
  return why_unsupported(fault.kind, gpu_mechanism(host.features, fault.process), allow_emulation);
}

std::optional<std::string> unfitness(const Plan& plan, const HostReport& host, Share share,
                                     bool allow_emulation) {
  if (host.no_workload) return host.no_workload;
  if (auto why = lack_of_gpus(plan, host)) return why;
  for (const Limit& limit : plan.limits) {
    if (share.among(limit.ranks) == 0) continue;
    if (auto why =
            why_unsupported("a limit on " + name_of(limit.resource),
                            limit_mechanism(limit.resource, host.features), allow_emulation)) {
      return why;
    }
  }
  for (const PlannedFault& fault : plan.faults) {
    if (share.among(fault.ranks) == 0) continue;
    if (auto why = why_fault_unsupported(fault, plan, host, allow_emulation)) return why;
  }
  if (const Bytes needed = memory_needed(plan, share); needed > host.available_memory) {
    return fmt::format("the job needs about {} of memory, and {} is free", rounded_text(needed),
                       rounded_text(host.available_memory));
  }
  if (plan.workload.disk > host.available_disk) {
    return fmt::format(
        "the data set needs {}, and {} is free in the work folder; choose another with --work-dir",
        rounded_text(plan.workload.disk), rounded_text(host.available_disk));
  }
  return std::nullopt;
}

/// Ranks with different libraries or backends would fail to rendezvous, for a reason unrelated to
/// the scenario.
std::optional<std::string> difference(const Plan& plan, const HostReport& first,
                                      const HostReport& other) {
  const auto torch = [](const HostReport& host) {
    return host.workload.contains("torch") ? printable(host.workload.at("torch"), 40) : "";
  };
  if (torch(first) != torch(other)) {
    return fmt::format("the workload has torch {} on {}, and {} on {}; install the same everywhere",
                       torch(first), first.node, torch(other), other.node);
  }
  if (plan.device != "auto" || has_gpus(first) == has_gpus(other)) return std::nullopt;
  return fmt::format("only one of {} and {} has a usable GPU; use --device cpu", first.node,
                     other.node);
}

}  // namespace

void find_named_nodes(Plan& plan, const std::vector<HostReport>& hosts,
                      const LaunchSettings& launch) {
  std::vector<std::string>& names = plan.node_names;
  for (const HostReport& host : hosts) names.push_back(host.node);
  const auto launcher = make_launcher(launch, plan.nodes);
  const auto index_of = [&](const std::string& wanted) {
    for (size_t i = 0; i < names.size(); ++i) {
      const bool as_given = launcher->given_host(static_cast<int>(i)) == wanted;
      if (as_given || names[i] == wanted || names[i].starts_with(wanted + ".")) {
        return static_cast<int>(i);
      }
    }
    throw Error("target.node: the job has no node '{}'; {}", printable(wanted, 60),
                printable(suggest(wanted, names), 300));
  };
  for (PlannedFault& fault : plan.faults) {
    if (!fault.node_name) continue;
    const int node = index_of(*fault.node_name);
    for (int& rank : fault.ranks) rank += node * plan.ranks_per_node();
    if (fault.node) fault.node = node;
  }
}

std::optional<std::string> reason_to_skip(const Plan& plan, const std::vector<HostReport>& hosts,
                                          bool local, bool allow_emulation) {
  if (local) return unfitness(plan, hosts.front(), {0, plan.ranks}, allow_emulation);
  for (Share share{0, plan.ranks_per_node()}; const HostReport& host : hosts) {
    if (const auto why = unfitness(plan, host, share, allow_emulation)) {
      return fmt::format("on {}: {}", host.node, *why);
    }
    if (auto why = difference(plan, hosts.front(), host)) return why;
    share.first += share.count;
  }
  return std::nullopt;
}

}  // namespace stressrig
