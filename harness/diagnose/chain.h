#pragma once

#include <vector>

#include "harness/diagnose/detectors/analysis.h"

namespace stressrig {

/// Findings that led to each other, first cause first.
using Chain = std::vector<const Finding*>;

/// Prepends the findings that led to the chain's first one without ending a process themselves,
/// such as a hang, a skipped collective or a NaN. They may be on another rank.
void add_origins(Chain& chain, const Analysis& analysis);

/// The chain for a job in which no rank has a RankFailure. Empty if there are no findings, or if
/// the job `failed` and no finding explains that.
Chain chain_without_a_death(const Analysis& analysis, bool failed);

/// Whether the rank ran far past the finding's forecast. The growth then levelled off, as a cache's
/// does.
bool outlived(const Finding& finding, const RankView& rank);

/// How many steps ahead of its trainer a prefetching loader may hit an error.
inline constexpr int64_t kMaxPrefetched = 16;

/// Growth explains an exit only if the rank had reached this fraction of the forecast step.
inline constexpr double kForecastShare = 0.7;

}  // namespace stressrig
