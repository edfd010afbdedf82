#include "harness/commands/validate/profile.h"

#include <limits>

#include "core/yaml/shape_parts.h"
#include "core/yaml/values.h"
#include "core/yaml/yaml.h"
#include "harness/commands/validate/catalogue.h"

namespace stressrig {
namespace {

using namespace shape_parts;
using enum ParamType;

constexpr double kEndless = std::numeric_limits<double>::infinity();

Shape profile_shape() {
  const auto count = [](const char* name) { return value({name, integer}); };
  const auto limit = [](const char* name, ParamType type) {
    return value({.name = name, .type = type, .words = {"unlimited"}});
  };
  Shape floors = section("floors", "", {});
  for (const CheckKind& kind : check_kinds()) {
    for (const std::string& rate : kind.rates) floors.keys.push_back(value({rate, real}));
  }
  Shape versions = section("versions", "", {});
  for (const char* name : {"kernel", "driver", "cuda", "nccl", "torch"}) {
    versions.keys.push_back(value({name, text}));
  }
  Shape tolerances = section("tolerances", "", {});
  for (const auto& [rule, share] : Profile().shares) {
    tolerances.keys.push_back(number(real, name_of(rule), "", {}, 0, 1));
  }
  Shape words = list_of("command", "", value({"a word", text}));
  words.param.required = true;
  const Shape own_check = section("a command", "",
                                  {value({.name = "name", .type = text, .required = true}), words,
                                   number(duration, "timeout", "", "5m", 0.001, kEndless),
                                   choice("level", "", {"quick", "standard", "burn-in"}, "quick")});
  return section("the profile", "",
                 {filled(section("gpus", "",
                                 {count("count"), value({"model", text}), value({"memory", size}),
                                  count("pcie_width"), count("nvlinks")})),
                  filled(versions),
                  filled(section("rdma", "",
                                 {count("ports"), value({"rate", real}), count("max_errors"),
                                  one_or_more(value({"devices", text}))})),
                  value({"nccl_transport", text}),
                  filled(section("limits", "",
                                 {count("cpus"), value({"memory", size}), value({"shm", size}),
                                  limit("locked_memory", size), limit("open_files", integer)})),
                  filled(floors), filled(tolerances), filled(list_of("commands", "", own_check))});
}

/// Sizes are converted to GiB.
std::optional<double> number_in(const Node& map, std::string_view key) {
  const auto written = text_in(map, key);
  if (!written) return std::nullopt;
  if (*written == "unlimited") return kEndless;
  if (!written->ends_with('B')) return parse_real(*written);
  return static_cast<double>(parse_size(*written).count) / static_cast<double>(kGiB.count);
}

CommandCheck command_of(const Node& node, const Profile& profile) {
  const Node& name = node.at("name");
  if (trim(name.text).empty() || name.text.find(',') != std::string::npos) {
    throw YamlError(name.position, "a command's name must not be empty, nor have a comma");
  }
  if (check_named(name.text) != nullptr ||
      std::ranges::count(profile.commands, name.text, &CommandCheck::name) > 0) {
    throw YamlError(name.position,
                    fmt::format("a check named '{}' already exists", printable(name.text)));
  }
  return {name.text, texts_in(node, "command"), parse_duration(node.at("timeout").text),
          level_spelled(node.at("level").text)};
}

}  // namespace

Profile read_profile(const fs::path& file) {
  const Node root = normalise(read_settings_file(file), profile_shape());
  const Node& gpus = root.at("gpus");
  const Node& rdma = root.at("rdma");
  Profile profile{.gpus = number_in(gpus, "count"),
                  .gpu_model = text_in(gpus, "model"),
                  .max_rdma_errors = number_in(rdma, "max_errors"),
                  .rdma_devices = texts_in(rdma, "devices"),
                  .nccl_transport = text_in(root, "nccl_transport")};
  const auto add_floor = [&](const std::string& figure, const Node& map, std::string_view key) {
    if (const auto least = number_in(map, key)) profile.floors[figure] = *least;
  };
  add_floor("gpu_memory", gpus, "memory");
  add_floor("pcie_width", gpus, "pcie_width");
  add_floor("nvlinks", gpus, "nvlinks");
  add_floor("rdma_ports", rdma, "ports");
  add_floor("rdma_rate", rdma, "rate");
  for (const Node* map : {&root.at("limits"), &root.at("floors")}) {
    for (const Node& each : map->children) add_floor(each.key, *map, each.key);
  }
  for (const Node& each : root.at("versions").children) profile.versions[each.key] = each.text;
  for (auto& [rule, share] : profile.shares) {
    share = number_in(root.at("tolerances"), name_of(rule)).value_or(share);
  }
  for (const Node& each : root.at("commands").children) {
    profile.commands.push_back(command_of(each, profile));
  }
  return profile;
}

}  // namespace stressrig
