#include "core/yaml/shape.h"

#include <algorithm>

#include "core/text.h"

namespace stressrig {
namespace {

std::vector<std::string> names_in(const std::vector<Shape>& shapes) {
  std::vector<std::string> names;
  names.reserve(shapes.size());
  for (const Shape& shape : shapes) names.push_back(shape.param.name);
  return names;
}

const Shape* shape_named(const std::vector<Shape>& shapes, std::string_view name) {
  const auto found =
      std::ranges::find_if(shapes, [&](const Shape& shape) { return shape.param.name == name; });
  return found == shapes.end() ? nullptr : &*found;
}

std::string forms_of(const Shape& shape) {
  std::vector<std::string> forms;
  if (shape.takes_value) forms.push_back(describe_type(shape.param));
  if (shape.takes_map()) forms.emplace_back("a mapping of keys to values");
  if (!shape.item.empty()) {
    forms.emplace_back(shape.takes_value           ? "a list"
                       : shape.item[0].takes_map() ? "a list, each item starting with '- '"
                                                   : "a list, as in [a, b]");
  }
  return join(forms, ", or ");
}

Node normalise_value(const Node& node, const Param& param) {
  try {
    Node value = scalar_node(canonical_value(param, node.text), node.position);
    value.quoted = param.type == ParamType::text || param.type == ParamType::path ||
                   param.type == ParamType::folder;
    return value;
  } catch (const InputError& error) {
    throw YamlError(node.position, fmt::format("{}: {}", param.name, error.what()));
  }
}

/// The dotted path of a key called `name` somewhere below `keys`, if there is one.
std::optional<std::string> path_below(const std::vector<Shape>& keys, std::string_view name) {
  for (const Shape& key : keys) {
    if (shape_named(key.keys, name) != nullptr) return key.param.name;
    if (const auto deeper = path_below(key.keys, name)) return key.param.name + "." + *deeper;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_key(const Node& child, const Shape& shape) {
  std::string hint = suggest(child.key, names_in(shape.keys));
  if (const auto parent = path_below(shape.keys, child.key)) {
    hint = fmt::format("it belongs under '{}'", *parent);
  } else if (!shape.instead.empty() && nearest(child.key, names_in(shape.instead[0].keys))) {
    const std::string& chooser = shape.instead[0].keys[0].param.name;
    hint = nearest(child.key, {chooser}) ? fmt::format("did you mean '{}'?", chooser)
                                         : fmt::format("that key requires '{}'", chooser);
  } else if (child.key.find(':') != std::string::npos) {
    hint = "put a space after the colon";
  } else if (child.key.find("\u00a0") != std::string::npos) {
    hint = "it holds a no-break space; type ordinary spaces";
  }
  throw YamlError(
      child.key_position,
      fmt::format("unknown key '{}' in {}; {}", printable(child.key, 40), shape.param.name, hint));
}

/// Reports and removes the keys that `shape` does not have. An obvious misspelling is read as the
/// intended key, so that checks which depend on that key still run.
Node with_known_keys(const Node& node, const Shape& shape, ErrorList& errors) {
  Node known{.kind = Node::Kind::map, .position = node.position};
  for (const Node& child : node.children) {
    if (shape_named(shape.keys, child.key) != nullptr) {
      known.children.push_back(child);
      continue;
    }
    std::optional<std::string> meant;
    errors.check([&] {
      if (!path_below(shape.keys, child.key)) meant = nearest(child.key, names_in(shape.keys));
      refuse_key(child, shape);
    });
    // If the value is invalid for the guessed key, the guess was wrong. Report no second error.
    const auto fits = [&] { normalise(child, *shape_named(shape.keys, meant.value_or(""))); };
    if (meant && node.find(*meant) == nullptr && ErrorList().check(fits)) {
      known.set(*meant, child);
    } else {
      known.incomplete = true;
    }
  }
  return known;
}

/// Sets `key` in `map` to the user's value if that is valid, and otherwise to the default.
void add_key(Node& map, const Node& written, const Shape& key, const Shape& parent,
             ErrorList& errors) {
  const Param& param = key.param;
  const Node* given = written.find(param.name);
  if (given != nullptr) {
    if (given->kind == Node::Kind::null && key.may_be_null) return;
    const bool usable = errors.check([&] {
      map.set(param.name, normalise(*given, key, errors)).key_position = given->key_position;
    });
    map.incomplete = map.incomplete || !usable || map.at(param.name).incomplete;
    if (usable) return;
  }
  if (param.fallback) {
    map.set(param.name, normalise(scalar_node(*param.fallback, written.position), key)).is_default =
        true;
  } else if (key.always_filled) {
    map.set(param.name, normalise({.position = written.position}, key)).incomplete =
        given != nullptr;
  } else if (param.required && given == nullptr) {
    map.incomplete = true;
    errors.add({written.position, fmt::format("{} needs '{}': {}", parent.param.name, param.name,
                                              describe_type(param))});
  }
}

Node normalise_keys(const Node& node, const Shape& shape, ErrorList& errors) {
  for (const Shape& other : shape.instead) {
    const std::string& chooser = other.keys.front().param.name;
    if (node.find(chooser) == nullptr) continue;
    Node own = node;
    std::erase_if(own.children, [&](const Node& child) {
      if (shape_named(shape.keys, child.key) == nullptr) return false;
      errors.add(
          {child.key_position, fmt::format("'{}' does not go with '{}'", child.key, chooser)});
      return true;
    });
    return normalise_keys(own, other, errors);
  }
  const Node known = with_known_keys(node, shape, errors);
  Node result{.kind = Node::Kind::map, .position = node.position, .incomplete = known.incomplete};
  for (const Shape& key : shape.keys) add_key(result, known, key, shape, errors);
  return result;
}

Node normalise_kind(const Node& node, const Shape& shape, ErrorList& errors) {
  const std::vector<std::string> kinds = names_in(shape.kinds);
  const std::string& key = shape.discriminator.front();
  const Node* kind = node.find(key);
  if (kind == nullptr) {
    for (const Node& child : node.children) {
      if (nearest(child.key, {key}) || std::ranges::count(shape.discriminator, child.key) > 0) {
        throw YamlError(child.key_position, fmt::format("unknown key '{}'; did you mean '{}'?",
                                                        printable(child.key), key));
      }
    }
    throw YamlError(node.position,
                    fmt::format("{} needs a '{}': {}", shape.param.name, key, join_or(kinds)));
  }
  const Node name = normalise(
      *kind,
      {.param = {.name = key, .type = ParamType::word, .words = kinds}, .takes_value = true});
  return normalise_keys(node, *shape_named(shape.kinds, name.text), errors);
}

Node normalise_each(const Node& node, Node::Kind kind, const Shape& each, ErrorList& errors) {
  Node result{.kind = kind, .position = node.position};
  for (const Node& child : node.children) {
    const bool usable = errors.check([&] {
      Node& added = result.children.emplace_back(normalise(child, each, errors));
      added.key = child.key;
      added.key_position = child.key_position;
    });
    result.incomplete = result.incomplete || !usable || result.children.back().incomplete;
  }
  return result;
}

}  // namespace

Node normalise(const Node& node, const Shape& shape) {
  ErrorList errors;
  Node result = normalise(node, shape, errors);
  errors.throw_if_any();
  return result;
}

Node normalise(const Node& node, const Shape& shape, ErrorList& errors) {
  // `faults:` with nothing after it is an empty list, but `seed:` is a mistake.
  const bool empty = node.kind == Node::Kind::null && !shape.takes_value;
  if (node.kind == Node::Kind::scalar && shape.takes_value) {
    return normalise_value(node, shape.param);
  }
  if ((node.kind == Node::Kind::map || empty) && shape.takes_map()) {
    if (!shape.kinds.empty()) return normalise_kind(node, shape, errors);
    return shape.keys.empty() ? normalise_each(node, Node::Kind::map, shape.any_key.front(), errors)
                              : normalise_keys(node, shape, errors);
  }
  if ((node.kind == Node::Kind::list || empty) && !shape.item.empty()) {
    return normalise_each(node, Node::Kind::list, shape.item.front(), errors);
  }
  if (node.kind == Node::Kind::null) {
    throw YamlError(node.key_position.source ? node.key_position : node.position,
                    fmt::format("{} has no value; it takes {}", shape.param.name, forms_of(shape)));
  }
  throw YamlError(node.position, fmt::format("{} takes {}, not '{}'", shape.param.name,
                                             forms_of(shape), printable(node.summary(), 40)));
}

}  // namespace stressrig
