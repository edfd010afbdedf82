#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace stressrig {

/// Where a value was written: a place in a file, or a command-line flag, which has no line number.
struct Position {
  std::shared_ptr<const std::string> source;
  int line = 0;
  int column = 0;

  /// "file.yaml:3:7".
  std::string text() const;
};

/// A mistake in a scenario or another YAML file. Its text starts with the position, as a compiler's
/// does.
class YamlError : public InputError {
 public:
  YamlError(Position where, const std::string& what)
      : InputError("{}: {}", where.text(), what), position(std::move(where)) {}

  Position position;
};

/// Calls `read`. If it throws an InputError, rethrows that as a YamlError at `position`.
auto at_position(const Position& position, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw YamlError(position, error.what());
  }
}

/// A YAML value with aliases and merges resolved. Scalars are text, whatever their quoting.
struct Node {
  enum class Kind : uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  Position position;
  std::string text;
  /// The scalar was quoted in the source, or must be quoted when emitted.
  bool quoted = false;
  /// The value is a default, and was not in the source.
  bool is_default = false;
  /// An invalid value in or below this node was dropped.
  bool incomplete = false;
  /// A list's items, or a map's values.
  std::vector<Node> children;
  /// The node's key, if its parent is a map.
  std::string key;
  Position key_position;

  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);

  /// Throws std::out_of_range if a map lacks the key.
  const Node& at(std::string_view name) const;
  Node& at(std::string_view name);

  /// Adds or replaces a map's value.
  Node& set(const std::string& name, Node value);

  /// A list's items, or this node alone.
  std::vector<Node> as_list() const { return kind == Kind::list ? children : std::vector{*this}; }

  /// On one line, in YAML's flow style.
  std::string summary() const;
};

inline Node scalar_node(std::string text, Position position) {
  return {.kind = Node::Kind::scalar, .position = std::move(position), .text = std::move(text)};
}

}  // namespace stressrig
