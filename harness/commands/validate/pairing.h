#pragma once

// Which nodes to pair, and whether a bad result is a node's fault or a link's.

#include <set>
#include <utility>
#include <vector>

#include "harness/commands/validate/validation.h"

namespace stressrig {

using NodePair = std::pair<std::string, std::string>;

/// One round of a tournament, in which no node is twice. Within count_rounds(), every two meet
/// once.
std::vector<NodePair> pair_off(const std::vector<std::string>& nodes, int round);
int count_rounds(size_t nodes);

/// One more round, of those pairs that tell most about the links that have failed: a suspect with a
/// sound node that it has not met, or else the doubtful link again. `links` are of one name.
/// `repeats` are the pairs that have been measured again, once for each time.
std::vector<NodePair> pair_suspects(const std::vector<std::string>& nodes,
                                    const std::vector<CheckedLink>& links,
                                    const std::multiset<NodePair>& repeats);

/// Gives each node a figure for its links, which fails if the fault follows the node. Otherwise it
/// is the link's alone.
void blame_nodes(Validation& validation);

}  // namespace stressrig
