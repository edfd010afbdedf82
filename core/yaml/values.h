#pragma once

// Reads typed values from a normalised Node, whose values have already been validated.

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

/// The texts of a value that is one item or a list. Empty if the key is absent or the list is
/// empty.
inline std::vector<std::string> optional_texts_in(const Node& map, std::string_view key) {
  std::vector<std::string> texts;
  if (const Node* node = map.find(key)) {
    for (const Node& item : node->as_list()) texts.push_back(item.text);
  }
  return texts;
}

/// Like optional_texts_in, but throws for an empty list.
inline std::vector<std::string> texts_in(const Node& map, std::string_view key) {
  std::vector<std::string> texts = optional_texts_in(map, key);
  if (const Node* node = map.find(key); node != nullptr && texts.empty()) {
    throw YamlError(node->position, fmt::format("{} is an empty list", key));
  }
  return texts;
}

inline std::optional<int64_t> integer_in(const Node& map, std::string_view key) {
  const auto text = text_in(map, key);
  return text ? std::optional(parse_integer(*text)) : std::nullopt;
}

/// nullopt if the key is absent or its value is `never`.
inline std::optional<Duration> duration_in(const Node& map, std::string_view key) {
  const auto text = text_in(map, key);
  return text && *text != "never" ? std::optional(parse_duration(*text)) : std::nullopt;
}

template <NamedEnum Enum>
std::optional<Enum> enum_in(const Node& map, std::string_view key) {
  return enum_named<Enum>(text_in(map, key).value_or(""));
}

}  // namespace stressrig
