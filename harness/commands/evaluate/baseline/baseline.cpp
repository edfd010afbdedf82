#include "harness/commands/evaluate/baseline/baseline.h"

#include <algorithm>

#include "core/error.h"
#include "harness/commands/evaluate/baseline/error_summary.h"
#include "harness/commands/run/judge/expectations.h"
#include "harness/record/fingerprint.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

/// Rounds to two significant digits, and no finer than 10 ms.
std::optional<Duration> roughly(std::optional<Duration> time) {
  if (!time) return std::nullopt;
  int64_t grain = 10'000;
  while (time->count() >= grain * 100) grain *= 10;
  return Duration{(time->count() + (grain / 2)) / grain * grain};
}

void add_culprit(Baseline& baseline, const Diagnosis& diagnosis, const RunResult& result) {
  baseline.cause = name_of(diagnosis.cause);
  baseline.detection = roughly(diagnosis.latency);
  if (!diagnosis.rank && diagnosis.process) baseline.culprit = "the " + name_of(*diagnosis.process);
  for (const RankResult& rank : result.ranks) {
    if (rank.rank != diagnosis.rank) continue;
    baseline.culprit =
        fmt::format("rank {}'s {}", rank.rank, name_of(diagnosis.process.value_or(Role::trainer)));
    baseline.exit = kind_of_exit(rank);
    if (!rank.symptoms.empty()) baseline.symptom = name_of(rank.symptoms.front());
  }
}

}  // namespace

std::string Baseline::title() const {
  return title_of(scenario, variant);
}

Baseline baseline_of(const StoredRun& run, const RunResult& result) {
  const JobErrorSummary error_summary = error_summary_of(run, result);
  Baseline baseline{.kind = Baseline::kKind,
                    .scenario = result.scenario,
                    .variant = result.variant,
                    .stack = error_summary.stack,
                    .verdict = name_of(result.verdict.value_or(Verdict::pass)),
                    .fingerprint = result.fingerprint.value_or(""),
                    .outcome = result.outcome ? name_of(*result.outcome) : "",
                    .message = error_summary.message,
                    .noticed = roughly(error_summary.noticed)};
  for (const FaultResult& fault : result.faults) {
    baseline.faults.push_back(
        fmt::format("{} on {} {}", fault.kind, fault.target(), fault.trigger));
  }
  if (result.diagnosis) add_culprit(baseline, *result.diagnosis, result);
  for (const Finding& finding : result.findings) {
    if (std::ranges::count(result.detectors, finding.detector, &DetectorReport::name) == 0) {
      continue;
    }
    baseline.detectors.try_emplace(finding.detector,
                                   roughly(latency_of(finding.time, finding.rank, result.faults)));
  }
  if (const auto& recovery = result.recovery) {
    baseline.recovery = {recovery->restarts, recovery->lost_steps, roughly(recovery->downtime),
                         recovery->same_result,
                         recovery->lost_steps ? std::nullopt : recovery->steps};
  }
  return baseline;
}

void widen(Baseline& baseline, const Baseline& repeat) {
  baseline.detection = std::max(baseline.detection, repeat.detection);
  std::erase_if(baseline.detectors,
                [&](const auto& each) { return !repeat.detectors.contains(each.first); });
  for (auto& [name, latency] : baseline.detectors) {
    latency = std::max(latency, repeat.detectors.at(name));
  }
  if (!baseline.recovery || !repeat.recovery) return;
  baseline.recovery->restarts = std::max(baseline.recovery->restarts, repeat.recovery->restarts);
  baseline.recovery->lost_steps =
      std::max(baseline.recovery->lost_steps, repeat.recovery->lost_steps);
  baseline.recovery->steps = std::max(baseline.recovery->steps, repeat.recovery->steps);
  baseline.recovery->downtime = std::max(baseline.recovery->downtime, repeat.recovery->downtime);
}

}  // namespace stressrig
