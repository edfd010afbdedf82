#include "core/secrets/scenario_secrets.h"

#include <algorithm>
#include <array>

#include "core/secrets/secrets.h"
#include "core/text.h"
#include "core/yaml/yaml.h"

namespace stressrig {
namespace {

/// Whether `${NAME}` is expanded in and below `key`. Other keys take only stressrig's own keywords
/// and numbers.
bool expands(std::string_view key) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"command", "env", "restart_args", "inject", "undo", "cwd",
                                       "path", "checkpoint_path", "files"});
  return std::ranges::find(kKeys, key) != kKeys.end();
}

void learn(const Node& node, Secrets& known) {
  std::vector<std::string> words;
  for (const Node& child : node.children) {
    if (node.key == "env") known.learn_variable(child.key, child.text);
    if (node.kind == Node::Kind::list && child.kind == Node::Kind::scalar) {
      words.push_back(child.text);
    }
    learn(child, known);
  }
  if (!words.empty()) known.learn_words(words);
  if (expands(node.key)) known.learn_command(node.text);
}

/// Returns true if it removed any secret.
bool remove_secrets(Node& node, bool expanding) {
  std::string text = expanding                   ? secrets().refer_to(node.text)
                     : node.key == "description" ? hidden_by_form(node.text)
                                                 : node.text;
  bool found = text != node.text;
  node.quoted = node.quoted || found;
  node.text = std::move(text);
  for (Node& child : node.children) found |= remove_secrets(child, expanding || expands(child.key));
  return found;
}

}  // namespace

std::string without_secrets(const std::string& scenario) {
  Node root = parse_yaml(scenario, "the plan");
  learn(root, secrets());
  return remove_secrets(root, false) ? emit_yaml(root) : scenario;
}

std::string matrix_label(const Node& scenario, const Node& axis, size_t index) {
  const Node& value = axis.children.at(index);
  const std::string plain = value.summary();
  const std::vector<std::string> keys = split(join(split(axis.key, '['), "."), '.');
  // A password in the environment may equal a stressrig keyword. It must not change the label of a
  // value such as `faults.0.kind: [memory_leak]`.
  const bool is_own_word = value.children.empty() && std::ranges::none_of(keys, expands);
  // Use a copy, so that one scenario's secrets do not affect another scenario's labels.
  Secrets known = is_own_word ? Secrets() : secrets();
  if (!is_own_word) learn(scenario, known);
  std::string label = plain;
  known.hide(label);
  return label == plain ? label : fmt::format("{} #{}", label, index + 1);
}

}  // namespace stressrig
