#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace stressrig {

/// An operation failed. The message says what was tried, on what, and why it failed.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The user's input is invalid: a flag, a scenario or a stored run.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Calls `read`. If it throws an InputError, prefixes the message with `where`, such as a flag.
auto reading(std::string_view where, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError("{}: {}", where, error.what());
  }
}

/// Throws an Error that ends in the text of `errno`.
template <class... Args>
[[noreturn]] void throw_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int code = errno;
  throw Error("{}: {}", fmt::format(format, std::forward<Args>(args)...), std::strerror(code));
}

}  // namespace stressrig
