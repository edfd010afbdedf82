#include "core/variables.h"

#include <charconv>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"

namespace stressrig {

std::string expand_variables(std::string_view text,
                             const std::function<std::string(const std::string&)>& value_of) {
  std::string expanded;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      expanded += "${";
      text.remove_prefix(3);
    } else if (text.starts_with("${")) {
      const size_t end = text.find('}');
      if (end == std::string_view::npos) {
        throw InputError("'${{' is never closed; write '$${{' for a literal '${{'");
      }
      expanded += value_of(std::string(text.substr(2, end - 2)));
      text.remove_prefix(end + 1);
    } else {
      expanded += text.front();
      text.remove_prefix(1);
    }
  }
  return expanded;
}

std::string escape_variables(const std::string& text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    escaped += text.compare(i, 2, "${") == 0 ? "$$" : text.substr(i, 1);
  }
  return escaped;
}

std::optional<std::string> optional_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<int64_t> number_in_variable(const char* name) {
  const std::string text = optional_variable(name).value_or("");
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && *end == 0 ? std::optional(number) : std::nullopt;
}

std::string required_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) throw InputError("the variable {} is not set", printable(name, 60));
  return value;
}

}  // namespace stressrig
