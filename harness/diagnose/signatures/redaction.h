#pragma once

// Secrets are redacted after the detectors have read an observation. Redaction preserves what the
// detectors derive from the text, so that a replay gives the same findings.

#include <string>

#include "harness/model/observation.h"

namespace stressrig {

/// The form in which an observation is stored, or given to another program.
Observation redacted(Observation observation);

/// `path` with its secrets hidden. An absolute path stays absolute.
std::string hidden_path(const std::string& path);

}  // namespace stressrig
