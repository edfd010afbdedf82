#pragma once

// Helpers for declaring a Shape concisely.

#include <optional>
#include <string>
#include <vector>

#include "core/yaml/shape.h"

namespace stressrig::shape_parts {

using Fallback = std::optional<std::string>;

inline Shape value(Param param) {
  return {.param = std::move(param), .takes_value = true};
}

inline Shape number(ParamType type, std::string name, std::string help, Fallback fallback,
                    double min, double max) {
  return value({.name = std::move(name),
                .type = type,
                .help = std::move(help),
                .fallback = std::move(fallback),
                .min = min,
                .max = max});
}

inline Shape choice(std::string name, std::string help, std::vector<std::string> words,
                    Fallback fallback = std::nullopt) {
  return value({.name = std::move(name),
                .type = ParamType::word,
                .help = std::move(help),
                .fallback = std::move(fallback),
                .words = std::move(words)});
}

inline Shape section(std::string name, std::string help, std::vector<Shape> keys) {
  return {.param = {.name = std::move(name), .help = std::move(help)}, .keys = std::move(keys)};
}

inline Shape filled(Shape shape) {
  shape.always_filled = true;
  return shape;
}

inline Shape nullable(Shape shape) {
  shape.may_be_null = true;
  return shape;
}

inline Shape list_of(std::string name, std::string help, Shape item) {
  return {.param = {.name = std::move(name), .help = std::move(help)}, .item = {std::move(item)}};
}

/// Accepts either one value of `shape` or a list of them.
inline Shape one_or_more(Shape shape) {
  shape.item = {shape};
  return shape;
}

}  // namespace stressrig::shape_parts
