#pragma once

#include "core/files.h"

namespace stressrig {

/// In the probe's folder of a job that must not outlive its run. A watched job has none.
inline constexpr const char* kOwnJobMark = "ends-with-its-run";

/// Removes the processes, folders and cgroups of runs that are over, however they ended.
void remove_leftovers(const fs::path& work_parent);

/// Only those in shared memory.
void remove_stale_pages();

}  // namespace stressrig
