#pragma once

#include "core/fd.h"
#include "harness/commands/validate/request.h"

namespace stressrig {

inline constexpr const char* kNoGpuToCheck = "it has no GPU to check";

struct Validated {
  Validation validation;
  /// What cut it short, or 0.
  int signal = 0;
};

/// Checks the nodes, and judges them. Throws InputError for a defect on a node that there is not.
Validated validate(ValidationRequest request, SignalReader& signals, const ProgressPrinter& say);

}  // namespace stressrig
