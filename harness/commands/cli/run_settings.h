#pragma once

#include "harness/commands/cli/commands.h"
#include "harness/commands/run/controller.h"

namespace stressrig {

/// Makes the folders. Throws InputError if they cannot be written.
RunSettings run_settings_of(const RunFlags& flags);

/// Makes it. Throws InputError, which names `flag`; or Error if only a full disk is in the way.
fs::path writable_folder(const fs::path& path, const char* flag);

}  // namespace stressrig
