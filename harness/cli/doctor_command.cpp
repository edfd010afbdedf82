#include "harness/cli/commands.h"
#include "harness/cli/output.h"
#include "harness/launch/agent_session.h"
#include "injectors/catalogue.h"

namespace stressrig {
namespace {

using Rows = std::vector<std::vector<std::string>>;

struct Ability {
  std::string name;
  /// Set where the answer for this target differs from that for the trainer.
  std::optional<Role> process;
  Mechanism mechanism;

  static void fields(auto& self, auto& field) {
    field("name", self.name);
    field("process", self.process);
    Mechanism::fields(self.mechanism, field);
  }
};

std::vector<Ability> fault_abilities(const HostFeatures& host) {
  std::vector<Ability> abilities;
  for (const FaultKind& kind : fault_kinds()) {
    const Mechanism usual = kind.mechanism(host, Role::trainer);
    abilities.push_back({kind.name, std::nullopt, usual});
    for (const Role role : kind.roles) {
      if (const Mechanism own = kind.mechanism(host, role); own.name != usual.name) {
        abilities.push_back({kind.name, role, own});
      }
    }
  }
  return abilities;
}

std::vector<Ability> limit_abilities(const HostFeatures& host) {
  std::vector<Ability> abilities;
  for (const std::string& name : names_of(Resource{})) {
    abilities.push_back({name, std::nullopt,
                         limit_mechanism(enum_named<Resource>(name).value_or(Resource{}), host)});
  }
  return abilities;
}

Rows rows_of(const std::vector<Ability>& abilities) {
  Rows rows;
  for (const auto& [name, process, mechanism] : abilities) {
    rows.push_back(
        {process ? fmt::format("{} on a {}", name, name_of(*process)) : name,
         mechanism.name.value_or("not possible") + (mechanism.emulated ? " (emulated)" : "")});
    if (mechanism.why) rows.push_back({"", "why: " + printable(*mechanism.why)});
    if (mechanism.advice) rows.push_back({"", "to get more: " + *mechanism.advice});
  }
  return rows;
}

Rows rows_of(const HostReport& host) {
  std::vector<std::string> libraries;
  for (const char* name : {"torch", "cuda", "nccl"}) {
    if (host.workload.contains(name)) {
      libraries.push_back(fmt::format("{} {}", name, host.workload.at(name)));
    }
  }
  std::string gpus = host.workload.contains("cuda") ? host.workload.at("gpus") + " usable"
                                                    : "none usable: the workload has no CUDA";
  gpus += host.gpu_driver ? "; driver " + *host.gpu_driver : "; no NVIDIA driver";
  return {{"stressrig", host.stressrig},
          {"node", printable(fmt::format("{}: Linux {}, {}, {} CPUs, {} of memory free", host.node,
                                         host.kernel, host.architecture, host.cpus,
                                         rounded_text(host.available_memory)))},
          {"workload", printable(host.no_workload ? "not usable: " + *host.no_workload
                                                  : join(libraries, ", "))},
          {"GPUs", printable(gpus)}};
}

}  // namespace

int doctor_command(bool json) {
  const HostReport host =
      AgentSession(temporary_folder()).survey({.ask_workload = true}).value_or(HostReport{});
  const std::vector<Ability> faults = fault_abilities(host.features);
  const std::vector<Ability> limits = limit_abilities(host.features);
  if (json) {
    Json node = encode(host);
    node["faults"] = encode(faults);
    node["limits"] = encode(limits);
    print_json({{"nodes", Json::array({node})}});
    return kExitPass;
  }
  const Terminal terminal(STDOUT_FILENO);
  const auto section = [&](const char* title, const Rows& rows) {
    return terminal.paint(Style::bold, title) + "\n" + terminal.table(rows);
  };
  print_document(join({section("host", rows_of(host)), section("faults", rows_of(faults)),
                       section("limits", rows_of(limits))},
                      "\n"));
  return kExitPass;
}

}  // namespace stressrig
