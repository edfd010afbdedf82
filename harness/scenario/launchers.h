#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stressrig {

/// The name of the launcher that a command runs, if it is one that starts its own ranks, such as
/// torchrun. It looks through `python -m`, `env` and a shell's `-c`, but not into a script's file.
std::optional<std::string> launcher_in(const std::vector<std::string>& command);

}  // namespace stressrig
