#include "harness/commands/evaluate/explore/shrink.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/units.h"
#include "core/yaml/yaml.h"
#include "harness/scenario/make_plan.h"

namespace stressrig {
namespace {

/// The child indices that lead from the root to a node.
using Path = std::vector<size_t>;

constexpr auto kCounts = std::to_array<std::string_view>(
    {"step", "epoch", "rank", "nodes", "ranks_per_node", "epochs", "steps_per_epoch"});
/// Keys that are never removed, because they define the job or limit its run time.
constexpr auto kKept = std::to_array<std::string_view>(
    {"name", "kind", "command", "cwd", "env", "per", "python_modules", "timeout", "hang_grace",
     "stall_timeout", "survivor_grace", "faults", "expect", "at", "step"});

bool is_among(const auto& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

Node& node_at(Node& root, const Path& path, size_t depth) {
  Node* node = &root;
  for (size_t i = 0; i < depth; ++i) node = &node->children[path[i]];
  return *node;
}

Node without(Node root, const Path& path) {
  std::vector<Node>& siblings = node_at(root, path, path.size() - 1).children;
  siblings.erase(siblings.begin() + static_cast<std::ptrdiff_t>(path.back()));
  return root;
}

/// Breadth first, so that larger subtrees come first. It does not descend into `env`, a command's
/// arguments or a value's list of alternatives.
std::vector<Path> paths_below(Node& root, const Path& top) {
  std::vector<Path> paths{top};
  for (size_t i = 0; i < paths.size(); ++i) {
    const Node& node = node_at(root, paths[i], paths[i].size());
    for (size_t child = 0; child < node.children.size() && node.key != "env"; ++child) {
      if (node.kind == Node::Kind::list && node.children[child].kind != Node::Kind::map) continue;
      Path below = paths[i];
      below.push_back(child);
      paths.push_back(std::move(below));
    }
  }
  return paths;
}

void add_changes(Node& root, const Path& top, bool lower_counts, std::vector<Node>& changes) {
  for (const Path& path : paths_below(root, top)) {
    const Node& node = node_at(root, path, path.size());
    if (!is_among(kKept, node.key)) changes.push_back(without(root, path));
    if (!lower_counts || !is_among(kCounts, node.key) || node.kind != Node::Kind::scalar ||
        node.text.find_first_not_of("0123456789") != std::string::npos) {
      continue;
    }
    const int64_t count = parse_integer(node.text);
    for (const int64_t lower : {int64_t{0}, int64_t{1}, count / 2, count * 3 / 4, count - 1}) {
      if (lower >= 0 && lower < count) {
        node_at(changes.emplace_back(root), path, path.size()).text = std::to_string(lower);
      }
    }
  }
}

std::vector<Node> changes_of(Node& scenario, bool only_faults) {
  std::vector<Node> changes;
  for (const bool faults : {true, false}) {
    for (size_t i = 0; i < scenario.children.size() && (faults || !only_faults); ++i) {
      const std::string& key = scenario.children[i].key;
      if ((key == "faults") == faults) add_changes(scenario, {i}, key != "expect", changes);
    }
  }
  return changes;
}

}  // namespace

Node shrink(Node scenario, bool only_faults, const std::function<bool(const Node&)>& still_breaks) {
  // After an accepted change, the pass continues at the same index. A new pass starts only when
  // every change has been tried.
  for (bool smaller = true; std::exchange(smaller, false);) {
    std::vector<Node> changes = changes_of(scenario, only_faults);
    for (size_t i = 0; i < changes.size();) {
      if (!still_breaks(changes[i])) {
        ++i;
        continue;
      }
      scenario = std::move(changes[i]);
      changes = changes_of(scenario, only_faults);
      smaller = true;
    }
  }
  return scenario;
}

std::string briefest_yaml(const std::string& plan_yaml) {
  constexpr const char* kShrunkSource = "briefest.yaml";
  Node root = parse_yaml(plan_yaml, kShrunkSource);
  const std::string wanted = make_plan(root, kShrunkSource).yaml;
  const auto is_needless = [&](const Path& path) {
    try {
      // `cwd` is kept, because its default is the folder in which the file is later stored.
      return !path.empty() && node_at(root, path, path.size()).key != "cwd" &&
             make_plan(without(root, path), kShrunkSource).yaml == wanted;
    } catch (const YamlError&) {
      return false;
    }
  };
  for (;;) {
    const std::vector<Path> paths = paths_below(root, {});
    const auto needless = std::ranges::find_if(paths, is_needless);
    if (needless == paths.end()) return emit_yaml(root);
    root = without(root, *needless);
  }
}

}  // namespace stressrig
