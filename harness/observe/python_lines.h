#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace stressrig {

/// The source line of the instruction at byte `offset` of a code object in Python 3.`minor`.
/// `table` is its `co_linetable`, or in 3.9 its `co_lnotab`. Nothing if the instruction has no
/// line.
std::optional<int64_t> python_line_at(int minor, std::string_view table, int64_t first_line,
                                      int64_t offset);

}  // namespace stressrig
