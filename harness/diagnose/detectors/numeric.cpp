// Gradient averaging spreads one rank's NaN to all ranks, so the culprit is the rank that had it
// first.

#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

/// Mixed precision overflows occasionally and recovers. A NaN in the weights persists.
constexpr int kStepsOfBadLoss = 3;

class NumericDetector {
 public:
  void operator()(const DetectorContext& context) {
    if (raised_) return;
    for (const auto& [rank, report] : context.job().round()) {
      if (!report.non_finite) {
        streaks_.erase(rank);
        continue;
      }
      Streak& streak =
          streaks_.try_emplace(rank, Streak{report.step, *report.non_finite}).first->second;
      streak.bad_losses = report.non_finite == NonFinite::loss ? streak.bad_losses + 1 : 0;
      lasting_ = lasting_ || streak.bad_losses >= kStepsOfBadLoss;
    }
    const ExitRecord* exit_record = context.failure();
    const bool gave_up =
        exit_record != nullptr && exit_record->is_error_exit() && context.fatal_error() == nullptr;
    if (!streaks_.empty() && (lasting_ || gave_up)) raise(context);
  }

 private:
  struct Streak {
    int64_t first_step;
    NonFinite first;
    int bad_losses = 0;
  };

  void raise(const DetectorContext& context) {
    raised_ = true;
    const auto start = [](const auto& entry) { return entry.second.first_step; };
    const auto& [rank, streak] = *std::ranges::min_element(streaks_, {}, start);
    const auto together = std::ranges::count(streaks_, streak.first_step, start);
    const bool on_all = together > 1 && together == std::ssize(context.job().ranks());
    context.raise(
        on_all ? std::nullopt : std::optional(rank), Cause::numeric,
        on_all ? fmt::format(
                     "the {} has been NaN or infinite on every rank since step {}{}",
                     name_of(streak.first), streak.first_step,
                     streak.first == NonFinite::loss
                         ? "; unless gradients were checked, it may have started on a single rank"
                         : "")
               : fmt::format("rank {}'s {} was the first to become NaN or infinite, in step {}, "
                             "and the job has not recovered",
                             rank, name_of(streak.first), streak.first_step));
  }

  std::map<int, Streak> streaks_;
  bool lasting_ = false;
  bool raised_ = false;
};

}  // namespace

DetectorSpec numeric_detector() {
  return {"numeric",
          "A loss that stays NaN or infinite, and the rank on which that began.",
          {Cause::numeric},
          NumericDetector(),
          true};
}

}  // namespace stressrig
