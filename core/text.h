#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// "a", "a or b", "a, b or c".
std::string join_or(std::vector<std::string> parts);

/// ASCII case folding: other bytes are kept.
std::string lower(std::string_view text);
std::string upper(std::string_view text);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

/// "did you mean 'x'?" where a candidate is close, and otherwise the list of candidates.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates);

/// Valid UTF-8: each byte that belongs to no character becomes U+FFFD.
std::string valid_utf8(std::string_view text);

/// Escapes characters that are invisible or reorder text, such as U+202E. It uses JSON's notation,
/// `\u202e`, so a JSON document keeps its meaning. ASCII is unchanged.
std::string escape_invisible(std::string_view text);

/// Escapes control characters, so that the text is safe to print on a terminal. Text longer than
/// about `max_bytes` is truncated and ends in "...".
std::string printable(std::string_view text, size_t max_bytes = std::string::npos);

}  // namespace stressrig
