#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/fd.h"

namespace stressrig {

/// A line's text and its number, from 1. A carriage return or an escaped line break starts a new
/// line that has the same number.
using OnLogLine = std::function<void(std::string_view, int64_t)>;

struct LogRead {
  /// Why the log could not be read to its end, if so.
  std::optional<std::string> problem;
  /// The file is not text, so no lines were read.
  bool binary = false;
};

/// Reads a log of any size in bounded memory: plain or gzip, UTF-8 or UTF-16. Lines come without
/// colour codes, NUL bytes, JSON's escapes and typographic quotes.
LogRead read_log(Fd file, const OnLogLine& on_line);

}  // namespace stressrig
