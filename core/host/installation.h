#pragma once

// Paths of stressrig's other parts. They are relative to this executable, so an installation can be
// moved.

#include "core/files.h"

namespace stressrig {

std::string_view version();

fs::path own_program();
/// Holds the probe and its Python hook.
fs::path probe_home();
fs::path installed_scenarios();

/// The path in $STRESSRIG_WORKLOAD, if set. Throws InputError if it is not a regular file.
std::optional<fs::path> chosen_workload();

/// The workload executable: chosen_workload(), or else the one beside this program, or else the
/// first in PATH. Throws if there is none.
fs::path workload_program();

}  // namespace stressrig
