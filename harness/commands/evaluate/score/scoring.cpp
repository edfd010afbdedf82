#include "harness/commands/evaluate/score/scoring.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "harness/diagnose/detectors/catalogue.h"
#include "harness/diagnose/external/external_detectors.h"
#include "harness/diagnose/replay.h"
#include "harness/record/journal_check.h"

namespace stressrig {
namespace {

std::vector<Finding> findings_of(const std::string& detector, std::vector<Finding> all) {
  std::erase_if(all, [&](const Finding& finding) { return finding.detector != detector; });
  return all;
}

std::vector<Finding> as_findings(const RunResult& result) {
  const auto& diagnosis = result.diagnosis;
  if (!diagnosis) return {};
  const Duration time = diagnosis->found_at.value_or(result.duration);
  const auto first = std::ranges::find_if(result.findings, [&](const Finding& finding) {
    return finding.time == time && finding.cause == diagnosis->cause;
  });
  return {{.cause = diagnosis->cause,
           .rank = diagnosis->rank,
           .time = time,
           .step = first != result.findings.end() ? first->step : 0}};
}

}  // namespace

Scoring::Scoring(std::vector<ExternalDetector> given, std::set<Cause> scope)
    : given_(std::move(given)), scope_(std::move(scope)), scores_{{kWholeDiagnosis, true, scope_}} {
  for (const DetectorSpec& kind : detector_specs()) {
    scores_.push_back({kind.name, true, {kind.causes.begin(), kind.causes.end()}});
  }
}

Score& Scoring::score_named(const std::string& name) {
  const auto found = std::ranges::find(scores_, name, &Score::name);
  return found != scores_.end() ? *found : scores_.emplace_back(Score{name, false, scope_});
}

void Scoring::share_out_causes() {
  const std::span built_in = std::span(scores_).subspan(1, detector_specs().size());
  const auto found_it = [](const Score& score) { return score.cases.back().right_cause; };
  if (std::ranges::none_of(built_in, found_it)) return;
  for (Score& score : built_in) score.cases.back().left_to_another = !found_it(score);
}

void Scoring::add(const StoredRun& run) {
  const std::string dir = run.dir();
  const RunResult stored = run.result_so_far();
  const GroundTruth truth =
      stored.outcome ? ground_truth_of(run, stored)
                     : GroundTruth{.unknown = "it was skipped or interrupted, or is still running"};
  // Check the journals before leaving the run out. A lost fault record also makes the truth
  // unknown, and must be reported as damage.
  if (stored.judged()) check_journals(run, stored, JournalUse::replay);
  const ObservationJournal journal = run.journal();
  if (truth.unknown) {
    left_out_.push_back({dir, *truth.unknown});
    return;
  }
  ExternalDetectors external(given_);
  History history =
      replay(journal, [&](const Observation& observation) { external.replay(observation); });
  history.duration = stored.duration;
  history.timed_out = stored.outcome == Outcome::hung;
  external.finish();
  const RunResult again = describe_job(history, Explain::first_failure);

  const auto enter = [&](const std::string& name, const std::vector<Finding>& findings) {
    score_named(name).cases.emplace_back(judge_case(truth, findings, name == kWholeDiagnosis)).dir =
        dir;
  };
  const auto enter_own = [&](const DetectorReport& report, const std::vector<Finding>& findings) {
    enter(report.name, findings_of(report.name, findings));
    if (report.state != DetectorState::ok) {
      score_named(report.name).breakdowns.push_back({dir, report.state, report.why});
    }
  };
  enter(kWholeDiagnosis, as_findings(again));
  for (const DetectorSpec& kind : detector_specs()) {
    enter(kind.name, findings_of(kind.name, again.findings));
  }
  share_out_causes();
  for (const DetectorReport& report : external.reports()) enter_own(report, external.findings());
  for (const DetectorReport& report : stored.detectors) {
    if (std::ranges::count(given_, report.name, &ExternalDetector::name) == 0) {
      enter_own(report, stored.findings);
    }
  }
}

}  // namespace stressrig
