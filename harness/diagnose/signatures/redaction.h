#pragma once

// Secrets are hidden after the detectors have read an observation. What they read from its text is
// kept here, so that they find the same in the stored form.

#include <string>

#include "harness/model/observation.h"

namespace stressrig {

/// The form in which an observation is stored, or given to another program.
Observation redacted(Observation observation);

/// `path` with its secrets hidden. An absolute one stays absolute.
std::string hidden_path(const std::string& path);

}  // namespace stressrig
