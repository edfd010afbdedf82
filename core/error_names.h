#pragma once

#include <array>
#include <cerrno>
#include <string>
#include <string_view>

namespace stressrig {

struct ErrorName {
  int number;
  std::string_view name;
  /// True if the error always means a storage failure, whichever call returned it.
  bool storage = false;
};

/// The values of `errno` that faults inject and that the probe reports.
inline constexpr auto kErrorNames = std::to_array<ErrorName>({
    {EIO, "EIO", true},
    {ESTALE, "ESTALE", true},
    {EREMOTEIO, "EREMOTEIO", true},
    {ETIMEDOUT, "ETIMEDOUT", true},
    {ENOTCONN, "ENOTCONN", true},
    {ESHUTDOWN, "ESHUTDOWN", true},
    {ENOENT, "ENOENT"},
    {EACCES, "EACCES"},
    {ENOSPC, "ENOSPC"},
    {EDQUOT, "EDQUOT"},
    {EMFILE, "EMFILE"},
    {ENFILE, "ENFILE"},
    {ENOMEM, "ENOMEM"},
});

inline std::string error_name(int number) {
  for (const ErrorName& error : kErrorNames) {
    if (error.number == number) return std::string(error.name);
  }
  return "E" + std::to_string(number);
}

/// Null if `name` is not in the table.
inline const ErrorName* error_named(std::string_view name) {
  for (const ErrorName& error : kErrorNames) {
    if (error.name == name) return &error;
  }
  return nullptr;
}

}  // namespace stressrig
