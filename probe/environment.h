#pragma once

// Job scripts often overwrite PYTHONPATH and LD_PRELOAD. The probe puts its entries back, and
// keeps theirs.

namespace stressrig::probe {

/// Call it before the program starts. Python loads the first `sitecustomize` on its path.
void put_python_hook_first();

}  // namespace stressrig::probe
