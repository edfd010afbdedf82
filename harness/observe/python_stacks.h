#pragma once

#include <string>

#include "probe/page.h"

namespace stressrig {

/// Returns the stack of each thread of a CPython process in `faulthandler`'s format, or one line
/// that says why the stacks are unavailable. `memory` is the process's /proc/PID/mem. The process
/// is neither modified nor paused.
std::string read_python_stacks(int memory, const probe::ProgramInfo& program);

}  // namespace stressrig
