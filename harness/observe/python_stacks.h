#pragma once

#include <string>

#include "probe/page.h"

namespace stressrig {

/// The stack of each thread of a CPython process, as `faulthandler` prints it; or one line that
/// says why there are none. `memory` is the process's /proc/PID/mem. The process is only read, and
/// runs on meanwhile.
std::string read_python_stacks(int memory, const probe::ProgramInfo& program);

}  // namespace stressrig
