#include "harness/diagnose/replay.h"

#include <algorithm>

namespace stressrig {

History replay(const ObservationJournal& journal, const ObservationHandler& also) {
  History history{.settings = journal.settings};
  journal.read([&](const Observation& observation) {
    history.observe(observation);
    history.duration = std::max(history.duration, observation.time);
    if (also) also(observation);
  });
  return history;
}

}  // namespace stressrig
