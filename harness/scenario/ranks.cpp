#include "harness/scenario/ranks.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "core/units.h"

namespace stressrig {

int existing_rank(const std::string& text, const Position& position, int rank_count) {
  int64_t rank = 0;
  try {
    rank = parse_integer(text);
  } catch (const InputError& error) {
    throw YamlError(position, fmt::format("rank: {}", error.what()));
  }
  if (rank >= 0 && rank < rank_count) return static_cast<int>(rank);
  throw YamlError(
      position, fmt::format("there is no rank {}: the job has {}, counted from 0; did you mean {}?",
                            rank, rank_count, rank < 0 ? 0 : rank_count - 1));
}

std::optional<int> node_index(const Node& node, int node_count) {
  if (trim(node.text).empty()) throw YamlError(node.position, "the node's name is empty");
  if (node.text.find_first_not_of("-0123456789") != std::string::npos) return std::nullopt;
  const int64_t index = at_position(node.position, [&] { return parse_integer(node.text); });
  if (index >= 0 && index < node_count) return static_cast<int>(index);
  throw YamlError(
      node.position,
      fmt::format("there is no node {}: cluster.nodes is {}, and they are counted from 0", index,
                  node_count));
}

std::vector<int> ranks_of(const Node& node, int rank_count) {
  std::vector<int> ranks;
  if (node.text == "all") {
    ranks.resize(static_cast<size_t>(rank_count));
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
  }
  for (const Node& item : node.as_list()) {
    const int rank = existing_rank(item.text, item.position, rank_count);
    if (std::ranges::find(ranks, rank) != ranks.end()) {
      throw YamlError(item.position, fmt::format("rank {} is listed twice", rank));
    }
    ranks.push_back(rank);
  }
  if (ranks.empty()) throw YamlError(node.position, "the list of ranks is empty");
  std::ranges::sort(ranks);
  return ranks;
}

}  // namespace stressrig
