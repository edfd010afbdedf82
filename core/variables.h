#pragma once

// Expands `${NAME}` in a scenario's commands and paths. `$${` is the escape for a literal `${`.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace stressrig {

/// Throws InputError for an unclosed `${`. Exceptions from `value_of` propagate.
std::string expand_variables(std::string_view text,
                             const std::function<std::string(const std::string&)>& value_of);

/// The text that expands to `text`.
std::string escape_variables(const std::string& text);

/// The value of an environment variable, or nullopt if it is unset or empty.
std::optional<std::string> optional_variable(const char* name);

/// nullopt if the variable is unset or is not an integer.
std::optional<int64_t> number_in_variable(const char* name);

/// Throws InputError if it is not set.
std::string required_variable(const std::string& name);

}  // namespace stressrig
