// A step takes equally long on all ranks, because they wait for each other. So this detector
// compares each rank's own time: the step time minus the wait in collectives.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "core/statistics.h"
#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// A rank must be late in kLateSteps of the last kWindow steps. Uneven batches make different ranks
/// late in turn, so they never reach that count.
constexpr size_t kWindow = 18;
constexpr std::ptrdiff_t kLateSteps = 16;
constexpr double kLate = 1.2;
constexpr Duration kMinDelay = 1ms;
/// The rank's median over the window must also be this many times the typical rank's. One core of a
/// virtual machine can be 1.3 times slower than the next for a while, and a rank that is 1.5 times
/// slower measures as little as 1.4 when ranks share cores.
constexpr double kSlow = 1.35;

/// Cores briefly differ by even more, above all on a busy machine. This many consecutive steps on
/// time end a slow period. If it was shorter than kMinStraggling, its finding is withdrawn.
constexpr int kStepsOnTime = 4;
/// Ranks that wait for a CPU for this share of their own time are on a busy machine.
constexpr double kBusyShare = 0.2;

/// A rank's report of one step, and the median rank's report of the same step.
struct Pair {
  StepReport own;
  StepReport typical;
};

using Window = std::deque<Pair>;

template <class Measure>
double median_of(const Window& window, StepReport Pair::* side, Measure measure) {
  std::vector<double> values;
  values.reserve(window.size());
  for (const Pair& pair : window) values.push_back(seconds_of(std::invoke(measure, pair.*side)));
  return median(std::move(values));
}

template <class Measure>
double mean_of(const Window& window, StepReport Pair::* side, Measure measure) {
  double sum = 0;
  for (const Pair& pair : window) sum += seconds_of(std::invoke(measure, pair.*side));
  return sum / static_cast<double>(window.size());
}

std::string milliseconds(double seconds) {
  return fmt::format("{:.3g} ms", seconds * 1e3);
}

bool is_late(const Pair& pair) {
  return seconds_of(pair.own.own()) >= seconds_of(pair.typical.own()) * kLate &&
         pair.own.own() - pair.typical.own() >= kMinDelay;
}

Duration working_time(const StepReport& report) {
  return std::max(report.own() - report.queued, Duration{});
}

bool is_busy(const Window& window) {
  const auto of_both = [&](auto measure) {
    return mean_of(window, &Pair::own, measure) + mean_of(window, &Pair::typical, measure);
  };
  return of_both(&StepReport::queued) > of_both(&StepReport::own) * kBusyShare;
}

class StragglerDetector {
 public:
  void operator()(const DetectorContext& context) {
    const StepReports& round = context.job().round();
    // Ranks that run no collectives do not delay each other.
    if (round.size() < 2 || round.begin()->second.collectives == 0) return;
    std::vector<const StepReport*> sorted;
    for (const auto& [rank, report] : round) sorted.push_back(&report);
    std::ranges::sort(sorted, {}, &StepReport::own);
    for (const auto& [rank, report] : round) {
      State& state = ranks_[rank];
      state.window.push_back({report, *sorted[(sorted.size() - 1) / 2]});
      if (state.window.size() > kWindow) state.window.pop_front();
      follow(rank, state, context);
    }
  }

 private:
  struct State {
    Window window;
    Duration late_for{};
    int on_time = 0;
    /// The time of the rank's finding, which identifies it if it has to be withdrawn.
    std::optional<Duration> raised_at;
    bool certain = false;
  };

  static void follow(int rank, State& state, const DetectorContext& context) {
    if (state.certain) return;
    const bool late = is_late(state.window.back());
    state.on_time = late ? 0 : state.on_time + 1;
    if (late) state.late_for += state.window.back().own.total;
    if (state.on_time >= kStepsOnTime) {
      state.late_for = {};
      if (const auto raised_at = std::exchange(state.raised_at, std::nullopt)) {
        context.withdraw([&](const Finding& finding) {
          return finding.cause == Cause::straggler && finding.rank == rank &&
                 finding.time == raised_at;
        });
        context.notice(rank, Cause::straggler, "the rank was briefly slower than the others");
      }
      return;
    }
    const bool lasts = state.late_for >= kMinStraggling;
    if (!state.raised_at && state.window.size() == kWindow && (lasts || !is_busy(state.window))) {
      if (const auto evidence = judge(state.window)) {
        state.raised_at = context.raise(rank, Cause::straggler, *evidence).time;
      }
    }
    state.certain = state.raised_at && lasts;
  }

  static std::optional<std::string> judge(const Window& window) {
    if (std::ranges::count_if(window, is_late) < kLateSteps) return std::nullopt;
    const auto excess = [&](auto measure) {
      return mean_of(window, &Pair::own, measure) - mean_of(window, &Pair::typical, measure);
    };
    const double own = median_of(window, &Pair::own, &StepReport::own);
    const double typical = median_of(window, &Pair::typical, &StepReport::own);
    const std::string slower = fmt::format(
        "over {} steps the rank took {} per step outside collectives, compared with {} on the "
        "other ranks, which wait for it",
        kWindow, milliseconds(own), milliseconds(typical));
    const double lost = excess(&StepReport::own);
    // The contention detector handles waits for a CPU.
    if (excess(&StepReport::queued) > lost / 2) return std::nullopt;
    if (own < typical * kSlow || median_of(window, &Pair::own, working_time) <
                                     median_of(window, &Pair::typical, working_time) * kLate) {
      return std::nullopt;
    }
    const double for_data = excess(&StepReport::data);
    if (for_data < lost / 2) return slower + "; the extra time is spent computing";
    // The slow_storage detector handles slow reads.
    if (excess(&StepReport::reading) > for_data / 2) return std::nullopt;
    return slower +
           "; the extra time is spent waiting for its loader, and storage is not the bottleneck";
  }

  std::map<int, State> ranks_;
};

}  // namespace

DetectorSpec straggler_detector() {
  return {"straggler",
          "A rank whose step time, excluding waits in collectives, stays above that of the others.",
          {Cause::straggler},
          StragglerDetector(),
          true};
}

}  // namespace stressrig
