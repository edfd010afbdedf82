#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

/// Declares an `enum class` whose enumerators are also its spelling in scenarios and records.
#define STRESSRIG_NAMED_ENUM(Name, ...)                                    \
  enum class Name : uint8_t { __VA_ARGS__ };                               \
  inline const std::vector<std::string>& names_of(Name /*tag*/) {          \
    static const auto names = ::stressrig::enumerator_names(#__VA_ARGS__); \
    return names;                                                          \
  }

namespace stressrig {

inline std::vector<std::string> enumerator_names(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string& name : split(list, ',')) names.emplace_back(trim(name));
  return names;
}

template <class Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
const std::string& name_of(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

template <NamedEnum Enum>
std::vector<std::string> name_each(const std::vector<Enum>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Enum value : values) names.push_back(name_of(value));
  return names;
}

template <NamedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const std::vector<std::string>& names = names_of(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace stressrig
