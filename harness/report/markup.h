#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

/// An element of an XML or HTML document. Its input can never become markup: pugixml escapes it,
/// and bytes that XML does not allow are written as escapes such as `\x1b`.
class Element {
 public:
  explicit Element(pugi::xml_node node) : node_(node) {}

  Element add(const char* tag, std::string_view css_class = {}) const;

  // These return this element, for chaining. A line break becomes a space, except in `lines`.
  Element set(const char* attribute, std::string_view value) const;
  Element text(std::string_view text) const;
  Element lines(const std::vector<std::string>& lines) const;

 private:
  pugi::xml_node node_;
};

/// `flags` are pugixml's.
std::string markup_of(const pugi::xml_document& document, unsigned flags);

}  // namespace stressrig
