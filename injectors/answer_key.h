#pragma once

#include <optional>
#include <vector>

#include "injectors/fault.h"

namespace stressrig {

/// The diagnoses that count as right for one fault. `score` and `explore` both grade by it.
struct AnswerKey {
  /// Any one of them is right as the first cause.
  std::vector<Cause> causes;
  /// These may follow from it.
  std::vector<Cause> effects;
  /// Any one of them is right. Empty where no single rank is to blame.
  std::vector<int> ranks;
  std::optional<BlindSpot> blind_spot;
};

/// `fault.ranks` are the ranks that it hit.
AnswerKey answer_key_for(const PlannedFault& fault, const DetectionSetup& setting);

}  // namespace stressrig
