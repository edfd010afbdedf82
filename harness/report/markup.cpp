#include "harness/report/markup.h"

#include <sstream>

#include "core/text.h"

namespace stressrig {
namespace {

std::string fit_for_xml(std::string_view given) {
  std::string text = printable(given);
  // U+FFFE and U+FFFF are valid in UTF-8, but XML does not allow them.
  for (const char* excluded : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (size_t at = text.find(excluded); at != std::string::npos; at = text.find(excluded, at)) {
      text.replace(at, 3, "\uFFFD");
    }
  }
  return text;
}

void append_text(pugi::xml_node node, const std::string& text) {
  node.append_child(pugi::node_pcdata).set_value(text.c_str());
}

}  // namespace

Element Element::add(const char* tag, std::string_view css_class) const {
  const Element child(pugi::xml_node(node_).append_child(tag));
  return css_class.empty() ? child : child.set("class", css_class);
}

Element Element::set(const char* attribute, std::string_view value) const {
  pugi::xml_node(node_).append_attribute(attribute).set_value(fit_for_xml(value).c_str());
  return *this;
}

Element Element::text(std::string_view text) const {
  append_text(node_, fit_for_xml(text));
  return *this;
}

Element Element::lines(const std::vector<std::string>& lines) const {
  std::string all;
  for (const std::string& line : lines) all += fit_for_xml(line) + "\n";
  append_text(node_, all);
  return *this;
}

std::string markup_of(const pugi::xml_document& document, unsigned flags) {
  std::ostringstream text;
  document.save(text, "  ", flags, pugi::encoding_utf8);
  return text.str();
}

}  // namespace stressrig
