#pragma once

#include "core/files.h"

namespace stressrig {

/// A marker file in the probe folder. It means that the job must be killed once its run is over. A
/// job under `watch` has no such file.
inline constexpr const char* kOwnJobMark = "ends-with-its-run";

/// Removes the processes, folders and cgroups of runs that are over, however they ended.
void remove_leftovers(const fs::path& work_parent);

/// Like remove_leftovers, but only for the probe folders in shared memory and their jobs.
void remove_stale_pages();

}  // namespace stressrig
