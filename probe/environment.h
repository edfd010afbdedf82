#pragma once

// Job scripts often overwrite PYTHONPATH and LD_PRELOAD. The probe restores its own entries, and
// keeps the script's entries too.

namespace stressrig::probe {

/// Call it before the program starts. Python loads the first `sitecustomize` on its path.
void put_python_hook_first();

}  // namespace stressrig::probe
