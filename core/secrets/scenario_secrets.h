#pragma once

#include <string>

#include "core/yaml/node.h"

namespace stressrig {

/// Returns the scenario's text with its secrets removed, and adds those secrets to secrets().
std::string without_secrets(const std::string& scenario);

/// The label for value `index` of a matrix `axis`, used in titles, results and baseline file names.
/// `scenario` must already contain that value. A value with a secret is labelled with its position,
/// as in "[hidden] #2". That label is unique, and stays the same when the secret changes.
std::string matrix_label(const Node& scenario, const Node& axis, size_t index);

}  // namespace stressrig
