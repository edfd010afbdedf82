#include "core/error.h"
#include "harness/commands/cli/usage.h"
#include "harness/diagnose/detectors/catalogue.h"
#include "harness/scenario/mitigation_kinds.h"
#include "harness/scenario/scenario_shape.h"
#include "injectors/catalogue.h"

namespace stressrig {
namespace {

std::string row(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = join(split(cell, '|'), "\\|");
  return "| " + join(cells, " | ") + " |\n";
}

std::string head(const std::vector<std::string>& titles) {
  return "\n" + row(titles) + row(std::vector<std::string>(titles.size(), "---"));
}

std::string code(const std::string& text) {
  return text.empty() ? "" : "`" + text + "`";
}

std::string command_section(const Usage& command) {
  std::string rows;
  for (const Usage::Option& option : command.options) {
    if (option.name == "--help") continue;
    const bool shows_value = !option.value.empty() &&
                             (!option.positional() || option.value.find('|') != std::string::npos);
    rows += row({code(option.name + (shows_value ? " " + option.value : "")), option.help});
  }
  return fmt::format("\n### {}\n\n{}.\n{}{}", command.name, command.summary,
                     head({"Takes", "Means"}), rows);
}

std::string param_row(const std::string& path, const Param& param, const std::string& takes) {
  return row({code(path), takes, param.required ? "required" : code(param.fallback.value_or("")),
              param.help});
}

std::string head_of_keys() {
  return head({"Key", "Takes", "Default", "Means"});
}

std::string key_rows(const Shape& shape, const std::string& above) {
  std::string rows;
  for (const Shape& key : shape.keys) {
    const std::string path = above + key.param.name;
    std::vector<std::string> forms;
    if (key.takes_value) forms.push_back(describe_type(key.param));
    if (key.takes_map()) forms.emplace_back("a mapping");
    if (!key.item.empty()) forms.emplace_back("a list");
    rows += param_row(path, key.param, join(forms, "; or ")) + key_rows(key, path + ".");
    if (!key.item.empty() && !key.takes_map()) rows += key_rows(key.item.front(), path + ".N.");
    if (!key.any_key.empty()) rows += key_rows(key.any_key.front(), path + ".N.");
    // These are alternative mappings for the same key.
    for (const Shape& other : key.instead) {
      const std::string takes =
          fmt::format("or a mapping with {}", code(other.keys.front().param.name));
      rows += param_row(path, other.param, takes) + key_rows(other, path + ".");
    }
  }
  return rows;
}

std::string kind_section(const auto& kind, const std::string& more) {
  std::string text = fmt::format("\n### {}\n\n{}{}\n", kind.name, kind.summary, more);
  if (!kind.params.empty()) text += head_of_keys();
  for (const Param& param : kind.params) text += param_row(param.name, param, describe_type(param));
  return text;
}

}  // namespace

std::string reference_page(const Usage& program) {
  std::string page =
      "# Reference\n\n`./dev docs` writes this page from the program's own descriptors.\n\n## "
      "Commands\n";
  for (const Usage& command : program.commands) page += command_section(command);
  page += "\n## Scenario keys\n" + head_of_keys() + key_rows(scenario_shape(), "");
  page += "\n## Faults\n\nEach also takes [`target`, `at`, `for` and `every`](faults.md).\n";
  for (const FaultKind& kind : fault_kinds()) {
    page += kind_section(
        kind, fmt::format(" It hits a {}.{}", join_or(name_each(kind.roles)),
                          kind.causes.empty() ? ""
                                              : fmt::format(" The right diagnosis is {}.",
                                                            join_or(name_each(kind.causes)))));
  }
  page += "\n## Mitigations\n";
  for (const MitigationKind& kind : mitigation_kinds()) {
    page += kind_section(kind, kind.flags != nullptr ? " Only for the built-in workload." : "");
  }
  page += "\n## Detectors\n" + head({"Name", "Finds", "Causes"});
  for (const DetectorSpec& kind : detector_specs()) {
    page += row({code(kind.name), kind.summary, join(name_each(kind.causes), ", ")});
  }
  return page;
}

}  // namespace stressrig
