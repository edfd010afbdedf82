#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/yaml/node.h"

namespace stressrig {

/// Refuses a rank that the job does not have.
int existing_rank(const std::string& text, const Position& position, int rank_count);

/// Nothing for a name. Refuses a node that the job does not have.
std::optional<int> node_index(const Node& node, int node_count);

/// The ranks that a number, a list or `all` names, in order.
std::vector<int> ranks_of(const Node& node, int rank_count);

}  // namespace stressrig
