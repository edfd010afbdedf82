#pragma once

#include <string>

#include "core/yaml/node.h"

namespace stressrig {

/// A scenario's text without the secrets that it holds, which are learnt on the way.
std::string without_secrets(const std::string& scenario);

/// How titles, results and baselines' file names show the value at `index` of a matrix's `axis`.
/// `scenario` has been given that value. One with a secret gets its place in the list, as in
/// "[hidden] #2", which tells it from the others and stays the same when the secret is replaced.
std::string matrix_label(const Node& scenario, const Node& axis, size_t index);

}  // namespace stressrig
