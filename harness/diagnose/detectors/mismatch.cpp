// Ranks match their collectives by order alone. A rank that skips one continues a step ahead of the
// others, and the job fails or hangs much later.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/diagnose/detectors/detector.h"
#include "harness/diagnose/detectors/standstill.h"

namespace stressrig {
namespace {

class MismatchDetector {
 public:
  void operator()(const DetectorContext& context) {
    if (const auto* report = context.event<StepReport>(); report != nullptr && !raised_) {
      if (!suspect_ && report->collectives < least_.value_or(1)) {
        suspect_ = {context.number(), *report};
      }
      if (!context.job().round().empty()) compare(context.job().round(), context);
    } else if (const LogMatch* error = context.fatal_error();
               error != nullptr && error->symptom == Symptom::mismatched_collective) {
      raise_suspect(context);
      context.explain_exit(Cause::collective_mismatch,
                           " after its rank printed " + quote(error->line));
    } else if (!raised_ && time_to_look(context)) {
      const auto standstill = standstill_of(context.job());
      if (standstill && least_ && (standstill->all_wait || !standstill->awaited.empty())) {
        raise_suspect(context);
      }
      if (standstill && standstill->all_wait) compare_waits(*standstill, context);
    }
  }

 private:
  struct Suspect {
    std::optional<int> rank;
    StepReport report;
  };

  void compare(const StepReports& round, const DetectorContext& context) {
    const auto count = [](const auto& entry) { return entry.second.collectives; };
    const auto [fewest, most] = std::ranges::minmax_element(round, {}, count);
    if (count(*fewest) == count(*most)) {
      least_ = std::min(least_.value_or(INT64_MAX), count(*most));
    } else if (least_ && count(*fewest) < *least_ && count(*most) >= *least_) {
      // Extra collectives may belong to a separate process group. Only a count below the usual
      // minimum shows a skipped one.
      suspect_ = {fewest->first, fewest->second};
      raise_suspect(context);
    } else if (!least_) {
      return;
    }
    if (suspect_ && suspect_->report.step <= fewest->second.step) suspect_.reset();
  }

  void raise_suspect(const DetectorContext& context) {
    if (!suspect_ || std::exchange(raised_, true)) return;
    const int64_t count = suspect_->report.collectives;
    context.raise(
        suspect_->rank, Cause::collective_mismatch,
        fmt::format("the rank started {} collective{} in step {}{}", count, count == 1 ? "" : "s",
                    suspect_->report.step,
                    least_
                        ? fmt::format("; in earlier steps every rank started at least {}", *least_)
                        : ""));
  }

  void compare_waits(const Standstill& standstill, const DetectorContext& context) {
    std::map<std::string, std::vector<int>> by_kind;
    for (const int number : standstill.ranks) {
      const RankView& rank = context.job().of(number);
      if (raised_ || !is_idle(rank) || rank.activity.back().stopped) return;
      by_kind[rank.activity.back().collective.value_or("")].push_back(number);
    }
    // Ranks that are not observed may still join either collective.
    if (by_kind.size() < 2 || !context.job().sees_all_ranks()) return;
    const auto size = [](const auto& entry) { return entry.second.size(); };
    const auto [odd, usual] = std::ranges::minmax_element(by_kind, {}, size);
    raised_ = true;
    context.raise(size(*odd) < size(*usual) ? std::optional(odd->second.front()) : std::nullopt,
                  Cause::collective_mismatch,
                  fmt::format("rank {} waits in {}, and rank {} in {}", odd->second.front(),
                              odd->first, usual->second.front(), usual->first));
  }

  /// The fewest collectives in a step on which all ranks agreed.
  std::optional<int64_t> least_;
  /// A rank that started fewer collectives than `least_`, in a step that the others have not
  /// finished.
  std::optional<Suspect> suspect_;
  bool raised_ = false;
};

}  // namespace

DetectorSpec mismatch_detector() {
  return {"mismatch",
          "A rank that skips a collective, or ranks that wait in different collectives.",
          {Cause::collective_mismatch},
          MismatchDetector(),
          true};
}

}  // namespace stressrig
