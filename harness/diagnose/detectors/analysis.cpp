#include "harness/diagnose/detectors/analysis.h"

#include "harness/diagnose/detectors/catalogue.h"

namespace stressrig {

namespace {

std::vector<DetectorKind> fresh_detectors(bool whole_job) {
  std::vector<DetectorKind> kinds = detector_kinds();
  std::erase_if(kinds, [&](const DetectorKind& kind) { return kind.whole_job != whole_job; });
  return kinds;
}

}  // namespace

void Analysis::observe(const Observation& observation, const DetectorSettings& settings) {
  attempt_ = observation.attempt;
  view_.update(observation);
  const auto* start = std::get_if<ProcessStart>(&observation.event);
  if (start != nullptr) {
    const bool is_trainer = start->process == Role::trainer;
    if (is_trainer) detectors_.erase(observation.rank);
    // What was found of a process that has turned out to be no rank's trainer.
    const auto mistaken = [&](const Finding& finding) {
      return (finding.rank && !view_.ranks().contains(*finding.rank)) ||
             (is_trainer && finding.rank == observation.rank &&
              (finding.process == Role::trainer || finding.process == Role::launcher) &&
              (finding.explains_exit || finding.forecast));
    };
    std::erase_if(findings_, mistaken);
    std::erase_if(notices_, mistaken);
  }
  std::vector<DetectorKind>& own = detectors_[observation.rank];
  if (own.empty()) own = fresh_detectors(false);
  if (job_detectors_.empty()) job_detectors_ = fresh_detectors(true);
  for (const std::vector<DetectorKind>* kinds : {&own, &job_detectors_}) {
    for (const DetectorKind& kind : *kinds) {
      kind.detector(Moment(kind, observation, view_, settings, findings_, notices_));
    }
  }
  // A pool whose workers keep dying can go on for ever. The first and the latest are kept.
  constexpr std::ptrdiff_t kMostFindings = 1000;
  for (std::vector<Finding>* list : {&findings_, &notices_}) {
    if (std::ssize(*list) > kMostFindings) list->erase(list->begin() + (kMostFindings / 2));
  }
}

}  // namespace stressrig
