#include "harness/diagnose/signatures/signatures.h"

#include <algorithm>

#include "core/text.h"
#include "core/yaml/shape_parts.h"
#include "core/yaml/values.h"
#include "core/yaml/yaml.h"
#include "harness/diagnose/signatures/advice.h"

namespace stressrig {
namespace {

using namespace shape_parts;
using enum ParamType;

constexpr const char* kBuiltIn =
#include "built_in_signatures.inc"
    ;

Shape file_shape() {
  const Shape confirm = value({"confirm", text});
  const Shape scenario = value({"scenario", text});
  const Shape signature = section("a signature", "",
                                  {
                                      value({.name = "pattern", .type = text, .required = true}),
                                      value({"after", text}),
                                      choice("shows", "", names_of(Shows{}), "hint"),
                                      choice("symptom", "", names_of(Symptom{})),
                                      one_or_more(choice("cause", "", names_of(Cause{}))),
                                      value({"why", text, "", ""}),
                                      value({"may_follow", boolean, "", "false"}),
                                      confirm,
                                      scenario,
                                  });
  Shape causes = filled(section("causes", "", {}));
  for (const std::string& name : names_of(Cause{})) {
    causes.keys.push_back(section(name, "", {confirm, scenario}));
  }
  return section("the file", "", {filled(list_of("signatures", "", signature)), causes});
}

std::shared_ptr<const RE2> pattern_in(const Node* node) {
  if (node == nullptr) return nullptr;
  auto pattern = std::make_shared<RE2>(node->text, pattern_options());
  if (!pattern->ok()) {
    throw YamlError(node->position, fmt::format("{}: {}", node->key, printable(pattern->error())));
  }
  if (RE2::FullMatch("", *pattern)) {
    throw YamlError(node->position, fmt::format("{}: it matches every line", node->key));
  }
  return pattern;
}

Signature signature_of(const Node& node) {
  Signature signature{.pattern = pattern_in(node.find("pattern")),
                      .after = pattern_in(node.find("after")),
                      .shows = enum_in<Shows>(node, "shows").value_or(Shows::hint),
                      .symptom = enum_in<Symptom>(node, "symptom"),
                      .why = std::string(trim(node.at("why").text)),
                      .may_follow = node.at("may_follow").text == "true",
                      .confirm = text_in(node, "confirm"),
                      .scenario = text_in(node, "scenario")};
  for (const std::string& name : texts_in(node, "cause")) {
    signature.causes.push_back(enum_named<Cause>(name).value_or(Cause::undetermined));
  }
  if (signature.shows <= Shows::hint && signature.causes.empty()) {
    throw YamlError(node.position, fmt::format("a {} needs a 'cause'", name_of(signature.shows)));
  }
  return signature;
}

}  // namespace

RE2::Options pattern_options() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_max_mem(int64_t{32} << 20);
  return options;
}

Signatures::Signatures(const std::vector<fs::path>& files)
    : set_(pattern_options(), RE2::UNANCHORED) {
  std::vector<Node> documents;
  documents.reserve(files.size() + 1);
  for (const fs::path& file : files) documents.push_back(read_settings_file(file));
  documents.push_back(parse_yaml(kBuiltIn, "signatures.yaml"));
  const Shape shape = file_shape();
  for (const Node& document : documents) {
    const Node root = normalise(document, shape);
    for (const Node& node : root.at("signatures").children) {
      set_.Add(rows_.emplace_back(signature_of(node)).pattern->pattern(), nullptr);
    }
    for (const Node& node : root.at("causes").children) {
      CauseNotes& notes = notes_[enum_named<Cause>(node.key).value_or(Cause::undetermined)];
      if (notes.confirm.empty()) notes.confirm = trim(text_in(node, "confirm").value_or(""));
      if (!notes.scenario) notes.scenario = text_in(node, "scenario");
    }
  }
  if (!set_.Compile()) throw InputError("the signatures are too large to be matched together");
}

CauseNotes Signatures::notes_on(Cause cause) const {
  const auto found = notes_.find(cause);
  CauseNotes notes = found != notes_.end() ? found->second : CauseNotes{};
  const Advice& built_in = advice_for(cause);
  if (notes.confirm.empty()) notes.confirm = built_in.how_to_confirm;
  if (!notes.scenario && built_in.scenario != nullptr) notes.scenario = built_in.scenario;
  return notes;
}

std::vector<const Signature*> Signatures::matching(std::string_view line) const {
  std::vector<int> indices;
  std::vector<const Signature*> found;
  if (!set_.Match({line.data(), line.size()}, &indices)) return found;
  std::ranges::sort(indices);
  for (const int index : indices) found.push_back(&rows_.at(static_cast<size_t>(index)));
  return found;
}

const Signatures& built_in_signatures() {
  static const Signatures signatures;
  return signatures;
}

}  // namespace stressrig
