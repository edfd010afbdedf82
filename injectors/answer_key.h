#pragma once

#include <optional>
#include <vector>

#include "injectors/fault.h"

namespace stressrig {

/// The diagnoses that count as correct for one fault. Both `score` and `explore` grade with it.
struct AnswerKey {
  /// Any one of these is a correct first cause.
  std::vector<Cause> causes;
  /// Causes that may follow from the fault.
  std::vector<Cause> effects;
  /// Any one of these is a correct culprit. Empty if no single rank is to blame.
  std::vector<int> ranks;
  std::optional<BlindSpot> blind_spot;
};

/// `fault.ranks` must be the ranks that the fault hit.
AnswerKey answer_key_for(const PlannedFault& fault, const DetectionSetup& setting);

}  // namespace stressrig
