#pragma once

#include <string>
#include <vector>

#include "core/params.h"
#include "core/yaml/error_list.h"

namespace stressrig {

/// What may stand at one place in a YAML file. It can allow several forms: a single value, a
/// mapping, a list.
struct Shape {
  /// Its key, help, default and whether it is required; and the type of a single value.
  Param param;
  bool takes_value = false;

  /// A mapping with these keys.
  std::vector<Shape> keys;
  /// A mapping whose `discriminator` key names one of these, and that has that one's keys.
  std::vector<Shape> kinds;
  /// The key's name, and then the names that users write in its place by mistake.
  std::vector<std::string> discriminator;
  /// A mapping with keys of the user's choice, and values of this one shape.
  std::vector<Shape> any_key;
  /// A list of this one shape.
  std::vector<Shape> item;

  /// Another mapping, which applies where the first of its keys is given.
  std::vector<Shape> instead;
  /// If absent it is taken to be empty, so that the defaults of its keys show in the plan.
  bool always_filled = false;
  /// A key that has no value counts as absent.
  bool may_be_null = false;

  bool takes_map() const { return !keys.empty() || !kinds.empty() || !any_key.empty(); }
};

/// Checks `node`, and gives it with defaults filled in, values in their one spelling, and keys in
/// the shape's order. Throws ScenarioErrors.
Node normalise(const Node& node, const Shape& shape);

/// The same, but it adds mistakes to `errors` and gives what is sound, so that later checks can go
/// on. A wrong key, value or item is left out, and all that holds it is `incomplete`. Throws
/// ScenarioError if nothing can be made of `node`.
Node normalise(const Node& node, const Shape& shape, ErrorList& errors);

}  // namespace stressrig
