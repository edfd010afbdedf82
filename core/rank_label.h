#pragma once

#include <optional>
#include <string_view>

namespace stressrig {

/// The rank in the label of an output line: `[rank3]:` from PyTorch, `[default3]:` from
/// `torchrun --tee`, or `[1,3]<stderr>:` from mpirun. PyTorch's label is the global rank, so it
/// takes precedence over torchrun's local rank.
std::optional<int> rank_label(std::string_view line);

}  // namespace stressrig
