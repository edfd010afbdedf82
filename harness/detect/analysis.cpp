#include "harness/detect/analysis.h"

#include "harness/detect/catalogue.h"

namespace stressrig {

void Analysis::observe(const Observation& observation) {
  view_.update(observation);
  if (!observation.rank) return;
  const int rank = *observation.rank;
  for (const DetectorKind& kind : detectors_.try_emplace(rank, detector_kinds()).first->second) {
    kind.detector(Moment(kind.name, observation, view_.ranks().at(rank), findings_, notices_));
  }
}

}  // namespace stressrig
