#pragma once

#include "core/files.h"

namespace stressrig {

/// Removes the processes, folders and cgroups of runs that are over, however they ended.
void remove_leftovers(const fs::path& work_parent);

}  // namespace stressrig
