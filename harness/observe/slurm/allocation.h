#pragma once

// Reads this process's Slurm allocation from Slurm's environment variables.

#include <optional>
#include <string>

#include "core/units.h"

namespace stressrig {

/// Returns nullopt outside an allocation.
std::optional<std::string> slurm_job();
std::optional<int64_t> allocated_nodes();
/// Whether this process is an srun task or a descendant of one. False in salloc's shell.
bool in_slurm_step();
/// The memory that Slurm granted on this node. Not every site enforces it with a cgroup.
std::optional<Bytes> granted_memory();

}  // namespace stressrig
