#include "harness/diagnose/detectors/step_comparison.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/statistics.h"

namespace stressrig {
namespace {

/// A period is the median of this many steps.
constexpr size_t kBlockSteps = 8;

OwnTime own_time_of(const StepReport& report) {
  return {report.own(), report.queued, report.data, report.reading, report.waiting};
}

OwnTime median_of(std::vector<OwnTime> times) {
  const auto middle = times.begin() + ((std::ssize(times) - 1) / 2);
  std::ranges::nth_element(times, middle, {}, &OwnTime::own);
  return *middle;
}

/// On NCCL, a rank that never reads a result waits in its kernel launches, which looks like work.
auto role_of(const StepReport& report) {
  return std::tuple(report.stage, report.collectives, report.device > Duration{});
}

}  // namespace

void StepComparison::remember(const StepReports& round) {
  for (const auto& [rank, report] : round) {
    Past& past = pasts_[rank];
    past.block.push_back(own_time_of(report));
    if (past.block.size() < kBlockSteps) continue;
    const OwnTime period = median_of(std::exchange(past.block, {}));
    if (!past.fastest || period.own < past.fastest->own) past.fastest = period;
  }
}

double StepComparison::typical_slowdown(const StepReports& round) const {
  std::vector<double> ratios;
  for (const auto& [rank, report] : round) {
    const auto& fastest = pasts_.at(rank).fastest;
    if (fastest && fastest->own > Duration{}) {
      ratios.push_back(seconds_of(report.own()) / seconds_of(fastest->own));
    }
  }
  return ratios.empty() ? 1 : std::max(lower_median(std::move(ratios)), 1.0);
}

std::vector<ComparedStep> StepComparison::compare(const StepReports& round) {
  remember(round);
  std::map<decltype(role_of({})), std::vector<OwnTime>> roles;
  Duration longest{};
  for (const auto& [rank, report] : round) {
    roles[role_of(report)].push_back(own_time_of(report));
    longest = std::max(longest, report.own());
  }
  for (auto& [role, times] : roles) {
    times = times.size() > 1 ? std::vector{median_of(times)} : std::vector<OwnTime>();
  }
  const double slowdown = typical_slowdown(round);
  std::vector<ComparedStep> steps;
  for (const auto& [rank, report] : round) {
    if (report.collectives == 0 && report.stage == 0) continue;
    // The host's work overlaps with the device's, so a small delay may cost the job nothing.
    ComparedStep step{.rank = rank,
                      .actual = own_time_of(report),
                      .total = report.total,
                      .slack = report.enqueued ? report.total / 4 : Duration{}};
    const auto& fastest = pasts_.at(rank).fastest;
    if (const auto& typical = roles.at(role_of(report)); !typical.empty()) {
      step.expected = typical.front();
    } else if (fastest && !report.enqueued) {
      step.expected = *fastest;
      step.expected.own = std::chrono::duration_cast<Duration>(fastest->own * slowdown);
      step.against_past = true;
      // A stage holds the others up only once it is the slowest.
      if (report.own() < longest) step.slack = Duration::max();
    } else {
      continue;
    }
    steps.push_back(step);
  }
  return steps;
}

}  // namespace stressrig
