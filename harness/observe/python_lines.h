#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace stressrig {

/// Returns the source line of the instruction at byte `offset` of a code object in Python
/// 3.`minor`, or nullopt if the instruction has no line. `table` is the code object's
/// `co_linetable`, or `co_lnotab` in 3.9.
std::optional<int64_t> python_line_at(int minor, std::string_view table, int64_t first_line,
                                      int64_t offset);

}  // namespace stressrig
