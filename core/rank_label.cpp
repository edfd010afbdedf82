#include "core/rank_label.h"

#include <charconv>

namespace stressrig {
namespace {

/// Time stamps and other launchers' labels may come first.
constexpr size_t kMaxLabelEnd = 96;

std::optional<int> number_between(std::string_view text, std::string_view before,
                                  std::string_view after) {
  if (!text.starts_with(before)) return std::nullopt;
  int number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + before.size(), end, number);
  const bool closed = error == std::errc() && std::string_view(rest, end).starts_with(after);
  return closed && number >= 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<int> rank_label(std::string_view line) {
  line = line.substr(0, kMaxLabelEnd);
  std::optional<int> local;
  for (size_t at = line.find('['); at != std::string_view::npos; at = line.find('[', at + 1)) {
    const std::string_view label = line.substr(at);
    if (const auto rank = number_between(label, "[rank", "]")) return rank;
    if (const auto rank = number_between(label, "[1,", "]<")) return rank;
    if (!local) local = number_between(label, "[default", "]:");
  }
  return local;
}

}  // namespace stressrig
