#include "injectors/answer_key.h"

#include "injectors/catalogue.h"

namespace stressrig {

AnswerKey answer_key_for(const PlannedFault& fault, const DetectionSetup& setting) {
  const FaultKind& kind = fault_kind(fault.kind);
  const bool hit_all_ranks = setting.ranks > 1 && std::ssize(fault.ranks) == setting.ranks;
  const bool has_culprit =
      !kind.has_no_culprit && !fault.node && fault.process != Role::launcher && !hit_all_ranks;
  return {.causes = kind.causes_of != nullptr ? kind.causes_of(fault) : kind.causes,
          .effects = kind.effects,
          .ranks = has_culprit ? fault.ranks : std::vector<int>(),
          .blind_spot = blind_spot_of(kind, setting)};
}

}  // namespace stressrig
