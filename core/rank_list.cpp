#include "core/rank_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.h"

namespace stressrig {

std::string list_ranks(const std::vector<int>& ranks) {
  constexpr size_t kMaxRangesListed = 12;
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(last == first ? std::to_string(ranks[first])
                                   : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  if (ranges.size() > kMaxRangesListed) return fmt::format("{} ranks", ranks.size());
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(ranges, ", ");
}

std::vector<int> parse_rank_runs(std::string_view text) {
  constexpr int kMaxRanks = 1 << 20;
  std::vector<int> ranks;
  for (const std::string& run : split(text, ',')) {
    // The first rank, the last and the stride.
    std::array<int, 3> numbers{-1, -1, 1};
    const char* next = run.c_str();
    for (size_t i = 0; i < numbers.size() && (i == 0 || *next == "-/"[i - 1]); ++i) {
      next = std::from_chars(next + (i == 0 ? 0 : 1), run.c_str() + run.size(), numbers.at(i)).ptr;
    }
    const auto [first, last, stride] = numbers;
    if (*next != 0 || first < 0 || std::max({first, last, stride}) >= kMaxRanks || stride < 1) {
      return {};
    }
    for (int rank = first; rank <= std::max(first, last); rank += stride) ranks.push_back(rank);
    if (std::ssize(ranks) > kMaxRanks) return {};
  }
  return ranks;
}

}  // namespace stressrig
