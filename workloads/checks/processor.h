#pragma once

#include <string>
#include <vector>

namespace stressrig {

/// As /proc/cpuinfo names it.
std::string processor_name();

/// Without such instructions, a product in bf16 may take a hundred times as long.
bool has_bf16();

/// The numbers of those that this process may run on.
std::vector<size_t> usable_processors();

}  // namespace stressrig
