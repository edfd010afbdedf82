#pragma once

#include <optional>
#include <string_view>

#include "harness/model/observation.h"

namespace stressrig {

/// The class of error that a line of a job's output reports, if any. Wording drifts between
/// versions and between runs, so everything else compares these classes and never the text.
std::optional<Symptom> classify_line(std::string_view line);

/// The same for an observation's text, which may be a stored one with its secrets hidden.
std::optional<Symptom> symptom_in(std::string_view text,
                                  const std::optional<Unredacted>& before_hiding);

/// The cause that a symptom all but proves. Nothing if it shows only that another process failed.
std::optional<Cause> cause_behind(Symptom symptom);

/// It says that another rank failed.
bool blames_a_peer(Symptom symptom);

}  // namespace stressrig
