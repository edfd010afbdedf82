#include "harness/detect/analysis.h"

#include "harness/detect/catalogue.h"

namespace stressrig {

void Analysis::observe(const Observation& observation) {
  view_.update(observation);
  const auto* start = std::get_if<ProcessStart>(&observation.event);
  if (start != nullptr) {
    const bool is_trainer = start->process == Role::trainer;
    if (is_trainer) detectors_.erase(observation.rank);
    // What was found of a process that has turned out to be no rank's trainer.
    const auto mistaken = [&](const Finding& finding) {
      return (finding.rank && !view_.ranks().contains(*finding.rank)) ||
             (is_trainer && finding.rank == observation.rank && finding.process == Role::trainer &&
              (finding.explains_exit || finding.forecast));
    };
    std::erase_if(findings_, mistaken);
    std::erase_if(notices_, mistaken);
  }
  for (const DetectorKind& kind :
       detectors_.try_emplace(observation.rank, detector_kinds()).first->second) {
    kind.detector(Moment(kind.name, observation, view_, findings_, notices_));
  }
  // A pool whose workers keep dying can go on for ever. The first and the latest are kept.
  constexpr std::ptrdiff_t kMostFindings = 1000;
  for (std::vector<Finding>* list : {&findings_, &notices_}) {
    if (std::ssize(*list) > kMostFindings) list->erase(list->begin() + (kMostFindings / 2));
  }
}

}  // namespace stressrig
