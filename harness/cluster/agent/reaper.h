#pragma once

// The agent and its keeper are both subreapers, so no process of the job can leave their care: not
// by setsid, and not by outliving its parent.

#include <sys/types.h>

#include <functional>

#include "core/signals.h"

namespace stressrig {

using OnReaped = std::function<void(pid_t, const ExitStatus&)>;

void become_subreaper();

/// Removes the file that LLVM's and Intel's OpenMP runtimes leave when their process is killed.
void tidy_after(pid_t pid);

/// Reaps the children that have ended. False if there are no children left.
bool reap(const OnReaped& on_reaped);

/// Stops, kills and reaps everything below this process.
void end_descendants(const OnReaped& on_reaped);

}  // namespace stressrig
