#pragma once

#include "probe/page.h"

namespace stressrig::probe {

/// Reports this process's memory, thread and descriptor usage. Samples are taken at fixed points in
/// the job, so their trend does not depend on when the agent is scheduled.
void report_own_usage(Report::Kind place);

}  // namespace stressrig::probe
