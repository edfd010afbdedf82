#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

/// "rank 1", "ranks 0-3, 7", or only their count if the list would be long. `ranks` is sorted.
std::string list_ranks(const std::vector<int>& ranks);

/// Reads "0-2,8-24/8" as 0, 1, 2, 8, 16, 24. Empty if the text is damaged, or has more than a
/// million ranks.
std::vector<int> parse_rank_runs(std::string_view text);

}  // namespace stressrig
