#pragma once

#include "harness/cli/commands.h"
#include "harness/run/controller.h"

namespace stressrig {

/// Makes the folders. Throws InputError if they cannot be written.
RunSettings run_settings_of(const RunFlags& flags);

}  // namespace stressrig
