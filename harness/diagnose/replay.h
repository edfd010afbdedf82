#pragma once

#include "harness/diagnose/history.h"
#include "harness/model/observation_journal.h"

namespace stressrig {

/// Runs the detectors over a recorded run. `also` gets each observation after them. The history's
/// duration is the time of the latest observation.
History replay(const ObservationJournal& journal, const ObservationHandler& also = {});

}  // namespace stressrig
