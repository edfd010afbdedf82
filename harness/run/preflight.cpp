#include "harness/run/preflight.h"

#include <fmt/format.h>

#include "injectors/catalogue.h"

namespace stressrig {
namespace {

std::optional<std::string> objection(const std::string& what, const Mechanism& mechanism,
                                     bool allow_emulation) {
  if (mechanism.name && (allow_emulation || !mechanism.emulated)) return std::nullopt;
  return fmt::format("{} {} here: {}; {}", what,
                     mechanism.name ? "would be emulated" : "is not possible",
                     mechanism.why.value_or(""), mechanism.advice.value_or(""));
}

/// A rank under an absolute limit, or under headroom, cannot take all that it would like to.
Bytes memory_needed(const Plan& plan) {
  Bytes total = plan.workload.memory_per_rank * plan.ranks;
  for (const Limit& limit : plan.limits) {
    if (limit.resource != Resource::memory) continue;
    const Bytes most = Bytes{limit.amount} + (limit.headroom ? kGiB : Bytes{});
    total =
        total - std::max(plan.workload.memory_per_rank - most, Bytes{}) * std::ssize(limit.ranks);
  }
  return total;
}

}  // namespace

std::optional<std::string> reason_to_skip(const Plan& plan, const HostReport& host,
                                          bool allow_emulation) {
  if (host.no_workload) return host.no_workload;
  if (plan.device == "cuda" && plan.command) {
    if (!host.gpu_driver) return "the device is cuda, and this host has no NVIDIA driver";
  } else if (plan.device == "cuda") {
    if (!host.workload.contains("cuda")) {
      return "the device is cuda, and the workload was built without CUDA";
    }
    if (!host.workload.contains("gpus") || host.workload.at("gpus") == "0") {
      return "the device is cuda, and this host has no usable GPU";
    }
  }
  for (const Limit& limit : plan.limits) {
    if (auto why = objection("a limit on " + name_of(limit.resource),
                             limit_mechanism(limit.resource, host.features), allow_emulation)) {
      return why;
    }
  }
  for (const PlannedFault& fault : plan.faults) {
    if (auto why =
            objection(fault.kind, fault_kind(fault.kind).mechanism(host.features, fault.process),
                      allow_emulation)) {
      return why;
    }
  }
  if (const Bytes needed = memory_needed(plan); needed > host.available_memory) {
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

}  // namespace stressrig
