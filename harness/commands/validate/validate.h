#pragma once

#include "core/fd.h"
#include "harness/commands/validate/request.h"

namespace stressrig {

inline constexpr const char* kNoGpuToCheck = "it has no GPU to check";

struct Validated {
  Validation validation;
  /// The signal that interrupted the validation, or 0.
  int signal = 0;
};

/// Checks the nodes, and judges them. Throws InputError if a planted defect names an unknown node.
Validated validate(ValidationRequest request, SignalReader& signals, const ProgressPrinter& say);

}  // namespace stressrig
