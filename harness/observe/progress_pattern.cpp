#include "harness/observe/progress_pattern.h"

#include <charconv>
#include <vector>

namespace stressrig {

std::optional<PrintedProgress> ProgressPattern::match(const std::string& line) const {
  const int count = pattern_.NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> groups(static_cast<size_t>(count));
  if (!pattern_.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), count)) {
    return std::nullopt;
  }
  const auto number = [&](int index) -> std::optional<int64_t> {
    const re2::StringPiece text = groups[static_cast<size_t>(index)];
    int64_t value = 0;
    const bool read =
        std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
    return read && value >= 0 ? std::optional(value) : std::nullopt;
  };
  const auto& names = pattern_.NamedCapturingGroups();
  const auto named = [&](const char* name) {
    return names.contains(name) ? number(names.at(name)) : std::nullopt;
  };
  PrintedProgress printed{.step = names.empty() && count > 1 ? number(1) : named("step"),
                          .epoch = named("epoch")};
  if (const auto rank = named("rank")) printed.rank = static_cast<int>(*rank);
  if (!printed.step && !printed.epoch && count > 1 + static_cast<int>(names.count("rank"))) {
    return std::nullopt;
  }
  return printed;
}

}  // namespace stressrig
