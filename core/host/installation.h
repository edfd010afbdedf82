#pragma once

// Where the other parts of stressrig are. They are found from this program's own place, so an
// installation can be moved.

#include "core/files.h"

namespace stressrig {

std::string_view version();

fs::path own_program();
/// Holds the probe and its Python hook.
fs::path probe_home();
fs::path installed_scenarios();

/// What $STRESSRIG_WORKLOAD names, if it is set. Throws InputError if that is no file.
std::optional<fs::path> chosen_workload();

/// The chosen one, or the one beside this program, or the first in PATH. Throws if none.
fs::path workload_program();

}  // namespace stressrig
