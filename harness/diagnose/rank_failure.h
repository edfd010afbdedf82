#pragma once

// Timestamps decide last. A dying process closes its sockets before its exit is seen, so those who
// complain of it are often seen to fail first.

#include <vector>

#include "harness/diagnose/chain.h"
#include "harness/diagnose/detectors/analysis.h"

namespace stressrig {

/// Ranks that fail this close together did not do so in any order that clocks can tell.
inline constexpr Duration kSimultaneousWithin = std::chrono::seconds(1);

/// Why one rank failed, first cause first.
struct RankFailure {
  Chain chain;
  /// The finding about the death itself.
  const Finding* fatal;
  Duration failed_at;
  int64_t step;
};

/// One for each rank or launcher that failed of itself, and not because another did.
std::vector<RankFailure> rank_failures_in(const Analysis& analysis);

/// There must be some.
const RankFailure& first_of(const std::vector<RankFailure>& failures);

bool died_of_sigpipe(const RankView& rank);

}  // namespace stressrig
