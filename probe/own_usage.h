#pragma once

#include "probe/page.h"

namespace stressrig::probe {

/// Reports what this process holds. Taken at fixed places in the job, these samples make a trend
/// that does not depend on when the agent happened to be scheduled.
void report_own_usage(Report::Kind place);

}  // namespace stressrig::probe
