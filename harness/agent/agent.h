#pragma once

#include "core/files.h"

namespace stressrig {

/// The body of `stressrig agent`: runs one job for the controller on its standard streams.
///
/// It forks into a keeper and the agent proper. Each ends the job if the other dies, and the agent
/// does so too when the controller hangs up or falls silent.
int run_agent(const fs::path& work_parent);

}  // namespace stressrig
