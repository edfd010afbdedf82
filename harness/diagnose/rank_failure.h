#pragma once

// Finds the rank that failed first. Timestamps alone cannot show that: a dying process closes its
// sockets before its exit is observed, so its peers often appear to fail before it does.

#include <vector>

#include "harness/diagnose/chain.h"
#include "harness/diagnose/detectors/analysis.h"

namespace stressrig {

/// Failures this close together count as simultaneous, because timestamps cannot order them.
inline constexpr Duration kSimultaneousWithin = std::chrono::seconds(1);

/// Why one rank failed, first cause first.
struct RankFailure {
  Chain chain;
  /// The finding that explains the exit itself.
  const Finding* fatal;
  Duration failed_at;
  int64_t step;
};

/// One entry for each rank or launcher whose failure was not caused by another rank's failure.
std::vector<RankFailure> rank_failures_in(const Analysis& analysis);

/// The failure that came first. `failures` must not be empty.
const RankFailure& first_of(const std::vector<RankFailure>& failures);

bool died_of_sigpipe(const RankView& rank);

}  // namespace stressrig
