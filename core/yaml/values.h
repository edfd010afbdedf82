#pragma once

// Typed values from a normalised Node, whose spellings are known to be right.

#include <optional>
#include <string>
#include <vector>

#include "core/named_enum.h"
#include "core/units.h"
#include "core/yaml/node.h"

namespace stressrig {

inline std::optional<std::string> text_in(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  return node != nullptr ? std::optional(node->text) : std::nullopt;
}

/// Of a value that is one or a list; none if it is absent.
inline std::vector<std::string> texts_in(const Node& map, std::string_view key) {
  std::vector<std::string> texts;
  if (const Node* node = map.find(key)) {
    for (const Node& item : node->as_list()) texts.push_back(item.text);
    if (texts.empty() && key != "tags") {
      throw ScenarioError(node->position, fmt::format("{} is an empty list", key));
    }
  }
  return texts;
}

inline std::optional<int64_t> integer_in(const Node& map, std::string_view key) {
  const auto text = text_in(map, key);
  return text ? std::optional(parse_integer(*text)) : std::nullopt;
}

/// Nothing for `never` too.
inline std::optional<Duration> duration_in(const Node& map, std::string_view key) {
  const auto text = text_in(map, key);
  return text && *text != "never" ? std::optional(parse_duration(*text)) : std::nullopt;
}

template <NamedEnum Enum>
std::optional<Enum> enum_in(const Node& map, std::string_view key) {
  return enum_named<Enum>(text_in(map, key).value_or(""));
}

}  // namespace stressrig
