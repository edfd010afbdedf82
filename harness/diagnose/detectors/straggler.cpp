// A step takes equally long on all ranks, because they wait for each other. The rank that arrives
// last is the one that waits least, so this detector compares each rank's own time: the step time
// minus the waits in collectives, sends and receives.

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/statistics.h"
#include "harness/diagnose/detectors/detector.h"
#include "harness/diagnose/detectors/step_comparison.h"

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
/// A rank's fastest period is faster than its usual one, so that comparison needs more.
constexpr double kSlowerThanBefore = 1.5;

/// Or the rank pauses in kMinPauses of the last kPauseWindow steps, which makes the job kSlow times
/// slower, and does so kPausesOverOthers times as often as all other ranks together.
constexpr size_t kPauseWindow = 48;
constexpr size_t kMinPauses = 6;
constexpr size_t kPausesOverOthers = 4;

/// Cores briefly differ by even more, above all on a busy machine. This many consecutive steps on
/// time end a slow period. If it was shorter than kMinStraggling, its finding is withdrawn.
constexpr int kStepsOnTime = 4;
/// Ranks that wait for a CPU for this share of their own time are on a busy machine.
constexpr double kBusyShare = 0.2;

using Window = std::span<const ComparedStep>;
using Side = OwnTime ComparedStep::*;
constexpr Side kActual = &ComparedStep::actual;
constexpr Side kExpected = &ComparedStep::expected;

double median_of(Window window, Side side, auto measure) {
  std::vector<double> values;
  values.reserve(window.size());
  for (const ComparedStep& step : window) {
    values.push_back(seconds_of(std::invoke(measure, step.*side)));
  }
  return median(std::move(values));
}

double mean_of(Window window, Side side, auto measure) {
  double sum = 0;
  for (const ComparedStep& step : window) sum += seconds_of(std::invoke(measure, step.*side));
  return sum / static_cast<double>(window.size());
}

double excess_of(Window window, auto measure) {
  return mean_of(window, kActual, measure) - mean_of(window, kExpected, measure);
}

std::string milliseconds(double seconds) {
  return fmt::format("{:.3g} ms", seconds * 1e3);
}

bool is_late(const ComparedStep& step) {
  return seconds_of(step.actual.own) >= seconds_of(step.expected.own) * kLate &&
         step.actual.own - step.expected.own >= std::max(kMinDelay, step.slack);
}

/// The delay makes the step at least half as long again.
bool is_pause(const ComparedStep& step) {
  return is_late(step) && step.delay() >= std::max(kMinDelay, step.total / 3);
}

bool is_busy(Window window) {
  const auto of_both = [&](auto measure) {
    return mean_of(window, kActual, measure) + mean_of(window, kExpected, measure);
  };
  return of_both(&OwnTime::queued) > of_both(&OwnTime::own) * kBusyShare;
}

/// Appends where the extra time goes. Returns nullopt where another detector knows better.
std::optional<std::string> with_reason(const std::string& evidence, Window window) {
  const double lost = excess_of(window, &OwnTime::own);
  // The contention detector handles waits for a CPU.
  if (excess_of(window, &OwnTime::queued) > lost / 2) return std::nullopt;
  const double for_data = excess_of(window, &OwnTime::data);
  if (for_data < lost / 2) return evidence + "; the extra time is not spent waiting for data";
  // The slow_storage detector handles slow reads.
  if (excess_of(window, &OwnTime::reading) > for_data / 2) return std::nullopt;
  return evidence +
         "; the extra time is spent waiting for its loader, and storage is not the bottleneck";
}

std::optional<std::string> judge_steady(Window window) {
  if (std::ranges::count_if(window, is_late) < kLateSteps) return std::nullopt;
  const double own = median_of(window, kActual, &OwnTime::own);
  const double expected = median_of(window, kExpected, &OwnTime::own);
  const bool against_past = window.back().against_past;
  if (own < expected * (against_past ? kSlowerThanBefore : kSlow) ||
      median_of(window, kActual, &OwnTime::working) <
          median_of(window, kExpected, &OwnTime::working) * kLate) {
    return std::nullopt;
  }
  // Ranks that train apart, as in local SGD, take their steps at a pace of their own.
  if (!against_past && median_of(window, kExpected, &OwnTime::waiting) < (own - expected) / 2) {
    return std::nullopt;
  }
  return with_reason(
      fmt::format(
          "over {} steps the rank took {} per step outside collectives, compared with {} {}",
          kWindow, milliseconds(own), milliseconds(expected),
          against_past ? "earlier, and the other ranks wait for it"
                       : "on the other ranks, which wait for it"),
      window);
}

/// `all_pauses` counts the steps of the window in which any rank paused.
std::optional<std::string> judge_pauses(Window window, size_t all_pauses) {
  std::vector<ComparedStep> pauses;
  std::ranges::copy_if(window, std::back_inserter(pauses), is_pause);
  const size_t count = pauses.size();
  // A rank that is late in most steps is judged as steadily slow.
  if (count < kMinPauses || count * 3 > window.size() * 2 || window.size() < kWindow ||
      all_pauses > count + (count / kPausesOverOthers)) {
    return std::nullopt;
  }
  // Medians, so that one long evaluation does not count for many pauses.
  std::vector<Duration> delays;
  std::vector<Duration> totals;
  for (const ComparedStep& step : window) {
    is_pause(step) ? delays.push_back(step.delay()) : totals.push_back(step.total);
  }
  const Duration delay = lower_median(delays);
  const Duration lost = delay * std::ssize(delays);
  const Duration undisturbed = lower_median(totals) * std::ssize(window);
  if (lost < kMinStraggling || seconds_of(lost) < seconds_of(undisturbed) * (kSlow - 1)) {
    return std::nullopt;
  }
  return with_reason(fmt::format("in {} of {} steps the rank kept the other ranks waiting for {}",
                                 count, window.size(), milliseconds(seconds_of(delay))),
                     pauses);
}

class StragglerDetector {
 public:
  void operator()(const DetectorContext& context) {
    if (context.job().round().size() < 2) return;
    const std::vector<ComparedStep> steps = comparison_.compare(context.job().round());
    if (steps.empty()) return;
    append(any_paused_, std::ranges::any_of(steps, is_pause));
    for (const ComparedStep& step : steps) {
      State& state = ranks_[step.rank];
      append(state.steps, step);
      if (!state.certain) follow_steady(step.rank, state, context);
      if (!state.raised_at && is_pause(step)) follow_pauses(step.rank, state, context);
    }
  }

 private:
  struct State {
    std::vector<ComparedStep> steps;
    Duration late_for{};
    int on_time = 0;
    /// The time of the rank's finding, which identifies it if it has to be withdrawn.
    std::optional<Duration> raised_at;
    bool certain = false;
  };

  template <class T>
  static void append(std::vector<T>& window, const T& value) {
    if (window.size() == kPauseWindow) window.erase(window.begin());
    window.push_back(value);
  }

  static void follow_steady(int rank, State& state, const DetectorContext& context) {
    const bool late = is_late(state.steps.back());
    state.on_time = late ? 0 : state.on_time + 1;
    if (late) state.late_for += state.steps.back().total;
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
    if (!state.raised_at && state.steps.size() >= kWindow) {
      const Window window = Window(state.steps).last(kWindow);
      if (const auto evidence = lasts || !is_busy(window) ? judge_steady(window) : std::nullopt) {
        state.raised_at = context.raise(rank, Cause::straggler, *evidence).time;
      }
    }
    state.certain = state.raised_at && lasts;
  }

  void follow_pauses(int rank, State& state, const DetectorContext& context) const {
    const auto all_pauses = static_cast<size_t>(
        std::count(any_paused_.end() - std::ssize(state.steps), any_paused_.end(), true));
    if (const auto evidence = judge_pauses(state.steps, all_pauses)) {
      state.raised_at = context.raise(rank, Cause::straggler, *evidence).time;
      state.certain = true;
    }
  }

  StepComparison comparison_;
  std::map<int, State> ranks_;
  std::vector<bool> any_paused_;
};

}  // namespace

DetectorSpec straggler_detector() {
  return {"straggler",
          "A rank that the others keep waiting for, in every step or every few steps.",
          {Cause::straggler},
          StragglerDetector(),
          true};
}

}  // namespace stressrig
