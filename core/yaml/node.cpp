#include "core/yaml/node.h"

#include <algorithm>
#include <stdexcept>

#include "core/text.h"

namespace stressrig {
namespace {

auto* child_of(auto& node, std::string_view name) {
  const auto found = std::ranges::find(node.children, name, &Node::key);
  return node.kind == Node::Kind::map && found != node.children.end() ? &*found : nullptr;
}

auto& required_child_of(auto& node, std::string_view name) {
  auto* child = child_of(node, name);
  if (child == nullptr) throw std::out_of_range(fmt::format("no key '{}'", name));
  return *child;
}

}  // namespace

std::string Position::text() const {
  const std::string name = source ? printable(*source) : "";
  return line > 0 ? fmt::format("{}:{}:{}", name, line, column) : name;
}

const Node* Node::find(std::string_view name) const {
  return child_of(*this, name);
}

Node* Node::find(std::string_view name) {
  return child_of(*this, name);
}

const Node& Node::at(std::string_view name) const {
  return required_child_of(*this, name);
}

Node& Node::at(std::string_view name) {
  return required_child_of(*this, name);
}

Node& Node::set(const std::string& name, Node value) {
  value.key = name;
  if (!value.key_position.source) value.key_position = value.position;
  Node* present = find(name);
  return present != nullptr ? *present = std::move(value) : children.emplace_back(std::move(value));
}

std::string Node::summary() const {
  if (kind == Kind::null) return "null";
  if (kind == Kind::scalar) return text;
  std::vector<std::string> parts;
  parts.reserve(children.size());
  for (const Node& child : children) {
    parts.push_back((kind == Kind::map ? child.key + ": " : "") + child.summary());
  }
  return kind == Kind::map ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

}  // namespace stressrig
