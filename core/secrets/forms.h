#pragma once

#include <string_view>
#include <vector>

namespace stressrig {

/// The parts of `text` that are recognisable as secrets by their syntax ("form"), such as the X in
/// `--token X`, `"password": "X"`, `Bearer X` and `https://me:X@host`. The parts may overlap.
///
/// `text` may be a line of output, a variable's value, or a command's NUL-separated arguments. Text
/// without any such form costs a single pass of a DFA.
std::vector<std::string_view> find_secrets(std::string_view text);

}  // namespace stressrig
