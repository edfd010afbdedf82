#pragma once

#include <optional>
#include <string_view>

namespace stressrig {

/// The rank that a line of output is marked with: `[rank3]:` by PyTorch, `[default3]:` by
/// `torchrun --tee`, or `[1,3]<stderr>:` by mpirun. The first is the global rank, so it wins.
std::optional<int> rank_label(std::string_view line);

}  // namespace stressrig
