#pragma once

#include <string>
#include <vector>

#include "core/params.h"
#include "core/yaml/error_list.h"

namespace stressrig {

/// The schema of one place in a YAML file. It can allow several forms: a single value, a mapping or
/// a list.
struct Shape {
  /// The key's name, help, default and whether it is required, and the type of a single value.
  Param param;
  bool takes_value = false;

  /// A mapping with these keys.
  std::vector<Shape> keys;
  /// A tagged union: the mapping's `discriminator` key names one of these shapes, and the mapping
  /// has that shape's keys.
  std::vector<Shape> kinds;
  /// The discriminator key's name, followed by names that users often write for it by mistake.
  std::vector<std::string> discriminator;
  /// A mapping with keys of the user's choice, and values of this one shape.
  std::vector<Shape> any_key;
  /// A list of this one shape.
  std::vector<Shape> item;

  /// An alternative mapping, which applies if its first key is present.
  std::vector<Shape> instead;
  /// If the key is absent, it is treated as empty, so that its defaults appear in the plan.
  bool always_filled = false;
  /// A key that has no value counts as absent.
  bool may_be_null = false;

  bool takes_map() const { return !keys.empty() || !kinds.empty() || !any_key.empty(); }
};

/// Validates `node`. Returns it with defaults filled in, values in canonical spelling, and keys in
/// the shape's order. Throws YamlErrors.
Node normalise(const Node& node, const Shape& shape);

/// Like the overload above, but adds errors to `errors` and returns the valid part, so that later
/// checks can run. An invalid key, value or item is dropped, and its ancestors are marked
/// `incomplete`. Throws YamlError if `node` itself is unusable.
Node normalise(const Node& node, const Shape& shape, ErrorList& errors);

}  // namespace stressrig
