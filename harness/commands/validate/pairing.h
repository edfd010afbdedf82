#pragma once

// Which nodes to pair, and whether a bad result is a node's fault or a link's.

#include <set>
#include <utility>
#include <vector>

#include "harness/commands/validate/validation.h"

namespace stressrig {

using NodePair = std::pair<std::string, std::string>;

/// One round of a round-robin tournament, in which each node is in at most one pair. Over
/// count_rounds() rounds, every pair occurs once.
std::vector<NodePair> pair_off(const std::vector<std::string>& nodes, int round);
int count_rounds(size_t nodes);

/// Chooses the pairs for an extra round that isolates failed links. A suspect node is paired with a
/// healthy node that it has not been tested with; otherwise a slow link is measured again. All
/// `links` have the same figure name. `repeats` has one entry for each repeated measurement of a
/// pair.
std::vector<NodePair> pair_suspects(const std::vector<std::string>& nodes,
                                    const std::vector<CheckedLink>& links,
                                    const std::multiset<NodePair>& repeats);

/// Adds a figure for its links to each node. The figure fails if the node's results across partners
/// point to the node. Otherwise only the link fails.
void blame_nodes(Validation& validation);

}  // namespace stressrig
