#pragma once

#include <string>
#include <vector>

namespace stressrig {

/// The CPU's model name in /proc/cpuinfo.
std::string processor_name();

/// Whether the CPU has bf16 instructions. Without them, a bf16 matrix product may take a hundred
/// times as long.
bool has_bf16();

/// The numbers of the CPUs that this process may run on.
std::vector<size_t> usable_processors();

}  // namespace stressrig
