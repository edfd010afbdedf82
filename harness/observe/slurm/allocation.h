#pragma once

// What Slurm's variables say of the allocation that this process is in.

#include <optional>
#include <string>

#include "core/units.h"

namespace stressrig {

/// Nothing outside an allocation.
std::optional<std::string> slurm_job();
std::optional<int64_t> allocated_nodes();
/// This process is one of srun's tasks, or below one. salloc's shell is not.
bool in_slurm_step();
/// On this node. Not every site holds a job to it with a cgroup.
std::optional<Bytes> granted_memory();

}  // namespace stressrig
