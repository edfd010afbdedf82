#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/units.h"
#include "harness/model/vocabulary.h"

namespace stressrig {

/// What `score` calls the built-in detectors together, as the diagnosis speaks for them.
inline constexpr const char* kWholeDiagnosis = "diagnosis";

struct DetectorSettings {
  /// When a rank that is busy and finishes no step is no longer given the benefit of the doubt.
  std::optional<Duration> stall_timeout = std::chrono::seconds(60);
};

/// A user's own detector: a command, or else a pattern for what one inside the job prints.
struct ExternalDetector {
  std::string name;
  std::vector<std::string> command;
  std::string cwd;
  std::string log;
  /// What a line that matches is a finding of.
  Cause cause = Cause::undetermined;
  /// How long a command may take no input, or go on after its end.
  Duration timeout = std::chrono::seconds(10);
};

}  // namespace stressrig
