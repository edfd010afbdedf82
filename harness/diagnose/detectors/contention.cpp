// A rank that gets far less of a CPU than the others. Its own time need not show that: where its
// main thread mostly sleeps, the delay is in the threads that carry out its collectives.

#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

/// Time queued over time running, which is about the number of competitors. A machine that is busy
/// all over shares its CPUs out unevenly too, but by less than `kTimesOthers`, and not for long.
constexpr double kCrowded = 3;
constexpr double kTimesOthers = 3;
constexpr Duration kMinCrowding = std::chrono::seconds(1);
/// Less queueing than this share of the time holds nobody up.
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
                  fmt::format("for {} its trainer has waited for a CPU {:.1f} times as long as it "
                              "ran, against {:.1f} on other ranks",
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
    // Of very many, some that are spread over all stand for the rest.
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
          "A rank that other processes keep from its CPU, far more than the other ranks.",
          {Cause::straggler},
          ContentionDetector(),
          true};
}

}  // namespace stressrig
