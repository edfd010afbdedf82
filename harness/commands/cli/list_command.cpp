#include "core/host/installation.h"
#include "harness/commands/cli/commands.h"
#include "harness/commands/cli/output.h"
#include "harness/diagnose/detectors/catalogue.h"
#include "harness/scenario/load.h"
#include "harness/scenario/mitigation_kinds.h"
#include "injectors/catalogue.h"

namespace stressrig {
namespace {

/// One topic of `list`, both as JSON and as table rows.
struct Listing {
  Json items = Json::array();
  std::vector<std::vector<std::string>> rows;
};

/// Adds the rows of a fault or mitigation to `listing`, and returns its parameters as JSON.
Json list_params(const auto& kind, Listing& listing) {
  Json params = Json::array();
  listing.rows.push_back({kind.name, kind.summary});
  for (const Param& param : kind.params) {
    params.push_back({{"name", param.name},
                      {"type", name_of(param.type)},
                      {"words", param.words},
                      {"default", encode(param.fallback)},
                      {"required", param.required},
                      {"help", param.help}});
    const std::string usual = param.fallback ? "; default " + *param.fallback : "";
    listing.rows.push_back(
        {"  " + param.name, fmt::format("{} ({}{})", param.help, describe_type(param),
                                        param.required ? "; required" : usual)});
  }
  return params;
}

Listing list_faults() {
  Listing listing;
  for (const FaultKind& kind : fault_kinds()) {
    const Json params = list_params(kind, listing);
    listing.items.push_back({{"name", kind.name},
                             {"summary", kind.summary},
                             {"parameters", params},
                             {"processes", encode(kind.roles)},
                             {"causes", encode(kind.causes)}});
  }
  return listing;
}

Listing list_detectors() {
  Listing listing;
  for (const DetectorSpec& kind : detector_specs()) {
    listing.items.push_back(
        {{"name", kind.name}, {"summary", kind.summary}, {"causes", encode(kind.causes)}});
    listing.rows.push_back(
        {kind.name, fmt::format("{} ({})", kind.summary, join(name_each(kind.causes), ", "))});
  }
  return listing;
}

Listing list_mitigations() {
  Listing listing;
  for (const MitigationKind& kind : mitigation_kinds()) {
    const Json params = list_params(kind, listing);
    listing.items.push_back({{"name", kind.name},
                             {"summary", kind.summary},
                             {"parameters", params},
                             {"any_command", kind.flags == nullptr}});
  }
  return listing;
}

Listing list_scenarios() {
  Listing listing;
  for (const fs::path& file : find_scenarios(installed_scenarios(), installed_scenarios())) {
    try {
      const Plan plan = load_plans(file).front();
      listing.items.push_back({{"name", file.stem().string()},
                               {"description", plan.description},
                               {"tags", plan.tags},
                               {"file", file.string()}});
      listing.rows.push_back({printable(file.stem().string()), printable(trim(plan.description))});
    } catch (const YamlError& error) {
      print_warning(error.what());
    }
  }
  return listing;
}

}  // namespace

int list_command(const std::string& topic, bool json) {
  const Terminal terminal(STDOUT_FILENO);
  Json members;
  std::vector<std::string> sections;
  for (const auto& [name, list] : {std::pair{"faults", &list_faults},
                                   {"detectors", &list_detectors},
                                   {"mitigations", &list_mitigations},
                                   {"scenarios", &list_scenarios}}) {
    if (!topic.empty() && topic != name) continue;
    const Listing listing = list();
    members[name] = listing.items;
    sections.push_back(terminal.paint(Style::bold, name) + "\n" + terminal.table(listing.rows));
  }
  if (json) {
    print_json(members);
  } else {
    print_document(join(sections, "\n"));
  }
  return kExitPass;
}

}  // namespace stressrig
