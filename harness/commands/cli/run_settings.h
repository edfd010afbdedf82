#pragma once

#include "harness/commands/cli/commands.h"
#include "harness/commands/run/controller.h"

namespace stressrig {

/// Creates the output and work folders. Throws InputError if they are not writable.
RunSettings run_settings_of(const RunFlags& flags);

/// Creates the folder if needed. If it is not writable, throws an InputError that names `flag`. A
/// full disk or an exceeded quota throws Error instead.
fs::path writable_folder(const fs::path& path, const char* flag);

}  // namespace stressrig
