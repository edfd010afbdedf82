// Detects a rank that gets far less CPU time than the others. Its step times need not show that: if
// its main thread mostly sleeps, the delay is in the threads that run its collectives.

#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

/// Crowding is run-queue time divided by running time, which approximates the number of competing
/// threads. A uniformly busy machine is unfair too, but by less than `kTimesOthers`, and only
/// briefly.
constexpr double kCrowded = 3;
constexpr double kTimesOthers = 3;
constexpr Duration kMinCrowding = std::chrono::seconds(1);
/// Queueing for less than 1/kMinShare of the interval delays no other rank.
constexpr int kMinShare = 4;

double crowding_of(const CpuUse& use) {
  return seconds_of(use.queued) / std::max(seconds_of(use.running), 1e-6);
}

class ContentionDetector {
 public:
  void operator()(const DetectorContext& context) {
    const auto* use = context.event<CpuUse>();
    if (use == nullptr) return;
    State& state = ranks_[context.number()];
    state.crowding = crowding_of(*use);
    const bool crowded = state.crowding >= kCrowded && use->queued * kMinShare >= use->interval;
    const auto others = crowded && !state.raised ? typical_beside(state) : std::nullopt;
    if (!others || state.crowding < *others * kTimesOthers) {
      state.crowded_for = {};
      state.reports = 0;
      return;
    }
    state.crowded_for += use->interval;
    if (++state.reports < 3 || state.crowded_for < kMinCrowding) return;
    state.raised = true;
    context.raise(Cause::straggler,
                  fmt::format("over the last {}, the trainer waited for a CPU {:.1f} times as long "
                              "as it ran, compared with {:.1f} times on other ranks",
                              rounded_text(state.crowded_for), state.crowding, *others));
  }

 private:
  struct State {
    double crowding = 0;
    Duration crowded_for{};
    int reports = 0;
    bool raised = false;
  };

  std::optional<double> typical_beside(const State& state) const {
    // In a large job, compare with an evenly spaced sample of the ranks.
    constexpr int kMaxCompared = 64;
    const int stride = (ranks_.rbegin()->first.value_or(0) / kMaxCompared) + 1;
    std::vector<double> others;
    for (auto other = ranks_.begin(); other != ranks_.end();
         other = ranks_.lower_bound(other->first.value_or(-stride) + stride)) {
      if (&other->second != &state) others.push_back(other->second.crowding);
    }
    if (others.empty()) return std::nullopt;
    std::ranges::sort(others);
    return others[(others.size() - 1) / 2];
  }

  std::map<std::optional<int>, State> ranks_;
};

}  // namespace

DetectorSpec contention_detector() {
  return {"contention",
          "A rank that waits for a CPU far longer than the other ranks do.",
          {Cause::straggler},
          ContentionDetector(),
          true};
}

}  // namespace stressrig
