#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/yaml/node.h"

namespace stressrig {

/// Parses a rank number. Throws YamlError if the job has no such rank.
int existing_rank(const std::string& text, const Position& position, int rank_count);

/// Parses a node index, or returns nullopt for a node name. Throws YamlError if the index is
/// out of range.
std::optional<int> node_index(const Node& node, int node_count);

/// The ranks that a number, a list or `all` names, in order.
std::vector<int> ranks_of(const Node& node, int rank_count);

}  // namespace stressrig
