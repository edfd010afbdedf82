#include "core/yaml/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "core/text.h"

namespace stressrig {
namespace {

constexpr size_t kMaxFileSize = size_t{1} << 20;
constexpr size_t kMaxDepth = 64;
/// Bounds the expanded document, in which each node counts as its text plus kNodeWeight.
constexpr size_t kMaxWeight = size_t{16} << 20;
constexpr size_t kNodeWeight = 128;

struct Measure {
  size_t weight = 0;
  size_t depth = 0;
};

Measure measure(const Node& node) {
  Measure total{kNodeWeight + node.text.size() + node.key.size(), 0};
  for (const Node& child : node.children) {
    const Measure part = measure(child);
    total = {total.weight + part.weight, std::max(total.depth, part.depth + 1)};
  }
  return total;
}

/// Builds Nodes from the parser's events. yaml-cpp's own tree is not used, because it silently
/// keeps the last of two duplicate keys and does not limit the expansion of aliases.
class Builder : public YAML::EventHandler {
 public:
  Builder(const std::string& source, bool is_file)
      : source_(std::make_shared<std::string>(source)), is_file_(is_file) {}

  Position position(const YAML::Mark& mark) const {
    return is_file_ ? Position{source_, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1}
                    : Position{source_};
  }

  Node take() { return document_.value_or(Node{.position = position(YAML::Mark())}); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At an unexpected token, such as a stray comma, yaml-cpp reports new documents endlessly.
    if (mark.pos == document_start_) {
      throw YamlError(position(mark), "this is not YAML: unexpected character");
    }
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_leaf({.position = position(mark)}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = scalar_node(value, position(mark));
    node.quoted = tag == "!";
    add_leaf(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw YamlError(position(mark), "an alias refers to a value that contains it");
    }
    charge(measure(found->second), position(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key;
    std::map<std::string, int> key_lines;
    std::vector<Node> merged;
  };

  void charge(Measure cost, const Position& where) {
    if (open_.size() + cost.depth > kMaxDepth) {
      throw YamlError(where, fmt::format("nested more than {} deep", kMaxDepth));
    }
    weight_ += cost.weight;
    if (weight_ > kMaxWeight) {
      throw YamlError(where, "too many values for a scenario, with its aliases expanded");
    }
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    charge({kNodeWeight, 1}, position(mark));
    open_.push_back({{.kind = kind, .position = position(mark)}, anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Node& merged : done.merged) {
      if (merged.kind != Node::Kind::map) {
        throw YamlError(merged.position, "'<<' merges only mappings");
      }
      for (Node& child : merged.children) {
        if (done.key_lines.emplace(child.key, 0).second) {
          done.node.children.push_back(std::move(child));
        }
      }
    }
    add(std::move(done.node), done.anchor);
  }

  void add_leaf(Node node, YAML::anchor_t anchor) {
    charge(measure(node), node.position);
    add(std::move(node), anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge({measure(node).weight, 0}, node.position);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      add_document(std::move(node));
    } else if (open_.back().node.kind == Node::Kind::list) {
      open_.back().node.children.push_back(std::move(node));
    } else {
      add_to_map(open_.back(), std::move(node));
    }
  }

  void add_document(Node node) {
    if (node.kind == Node::Kind::null) return;
    if (document_) {
      throw YamlError(node.position, "a second document starts here; a file holds one scenario");
    }
    document_ = std::move(node);
  }

  static void add_to_map(Open& map, Node node) {
    if (!map.key) {
      if (node.kind != Node::Kind::scalar) {
        throw YamlError(node.position, "a key must be text, not a list, a mapping or null");
      }
      const auto [earlier, is_new] = map.key_lines.emplace(node.text, node.position.line);
      if (!is_new) {
        throw YamlError(node.position, fmt::format("duplicate key '{}'; it is also on line {}",
                                                   printable(node.text, 40), earlier->second));
      }
      map.key = std::move(node);
      return;
    }
    if (map.key->text == "<<" && !map.key->quoted) {
      map.merged = node.as_list();
    } else {
      node.key = map.key->text;
      node.key_position = map.key->position;
      map.node.children.push_back(std::move(node));
    }
    map.key.reset();
  }

  std::shared_ptr<const std::string> source_;
  bool is_file_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::optional<Node> document_;
  int document_start_ = -1;
  size_t weight_ = 0;
};

/// A hint for common mistakes that yaml-cpp reports obscurely. For example, its message for a tab
/// in the indentation is "illegal map value".
std::string syntax_hint(const std::string& text, int line) {
  const std::vector<std::string> lines = split(text, '\n');
  const std::string_view at = line >= 0 && line < std::ssize(lines)
                                  ? std::string_view(lines[static_cast<size_t>(line)])
                                  : "";
  if (at.substr(0, at.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "; indent with spaces, not tabs";
  }
  if (at.find("${") != std::string_view::npos) return "; put a value with ${...} in quotes";
  if (text.starts_with("```")) return "; remove the lines with ```";
  if (text.find(":\u00a0") != std::string::npos) {
    return "; a colon is followed by a no-break space; type an ordinary one";
  }
  return "";
}

/// Converts lone carriage returns to line feeds. YAML treats them as line ends, but yaml-cpp does
/// not. UTF-16 text, recognised by its NUL bytes, is left unchanged.
std::string with_line_feeds(std::string text) {
  if (text.find('\0') != std::string::npos) return text;
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

bool has_scalar(const Node& node) {
  return node.kind == Node::Kind::scalar || std::ranges::any_of(node.children, has_scalar);
}

void emit(YAML::Emitter& out, const Node& node) {
  if (node.kind == Node::Kind::scalar) {
    if (node.quoted) out << YAML::DoubleQuoted;
    out << valid_utf8(node.text);
    return;
  }
  const bool is_map = node.kind == Node::Kind::map;
  const auto is_scalar = [](const Node& child) { return child.kind == Node::Kind::scalar; };
  if (node.children.empty() || (!is_map && std::ranges::all_of(node.children, is_scalar))) {
    out << YAML::Flow;
  }
  out << (is_map ? YAML::BeginMap : YAML::BeginSeq);
  for (const Node& child : node.children) {
    if (is_map) out << YAML::Key << child.key << YAML::Value;
    emit(out, child);
  }
  out << (is_map ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

Node parse_yaml(const std::string& text, const std::string& source, bool is_file) {
  Builder builder(source, is_file);
  std::istringstream stream(text);
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::Exception& error) {
    throw YamlError(builder.position(error.mark),
                    fmt::format("this is not YAML: {}{}", printable(error.msg, 200),
                                syntax_hint(text, error.mark.line)));
  }
  return builder.take();
}

Node read_yaml_file(const fs::path& path) {
  const Position whole{std::make_shared<std::string>(path.string())};
  const auto text = try_read_file(path, kMaxFileSize);
  if (!text) throw YamlError(whole, fmt::format("cannot be read: {}", std::strerror(errno)));
  if (text->size() > kMaxFileSize) {
    throw YamlError(whole, "is larger than 1 MiB, the limit for a YAML file");
  }
  return parse_yaml(with_line_feeds(*text), path.string());
}

Node read_settings_file(const fs::path& path) {
  Node root = read_yaml_file(path);
  if (!has_scalar(root)) {
    throw YamlError(root.position,
                    "the file is empty, or sets nothing; fill it in, or leave out its flag");
  }
  return root;
}

std::string emit_yaml(const Node& node) {
  YAML::Emitter out;
  emit(out, node);
  return std::string(out.c_str()) + "\n";
}

}  // namespace stressrig
