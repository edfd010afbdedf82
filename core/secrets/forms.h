#pragma once

#include <string_view>
#include <vector>

namespace stressrig {

/// The parts of `text` that their form shows to be secrets, such as the X of `--token X`,
/// `"password": "X"`, `Bearer X` and `https://me:X@host`. They may overlap.
///
/// The text may be a line of output, a variable's value, or a command's words with NULs between
/// them. One that has no such form costs a single pass of a DFA.
std::vector<std::string_view> find_secrets(std::string_view text);

}  // namespace stressrig
