#pragma once

#include <vector>

#include "harness/diagnose/detectors/analysis.h"

namespace stressrig {

/// Findings that led to each other, first cause first.
using Chain = std::vector<const Finding*>;

/// Puts before the chain of a death what it came of, though that killed nobody by itself: a hang, a
/// collective that was left out, a NaN. Those may be on another rank.
void add_origins(Chain& chain, const Analysis& analysis);

/// For a job in which no death has a cause of its own. Empty if nothing was found; or, for a job
/// that `failed`, nothing that accounts for that.
Chain chain_without_a_death(const Analysis& analysis, bool failed);

/// The rank went on far beyond its forecast, so the growth levelled off, as a cache's does.
bool outlived(const Finding& finding, const RankView& rank);

/// How many steps ahead of its trainer a loader may meet an error.
inline constexpr int64_t kMaxPrefetched = 16;

/// Growth explains a death that comes at least this share of the way to its forecast.
inline constexpr double kForecastShare = 0.7;

}  // namespace stressrig
