#pragma once

// The agent and its keeper are both subreapers. Every process of the job therefore remains their
// descendant, even if it calls setsid or outlives its parent.

#include <sys/types.h>

#include <functional>

#include "core/signals.h"

namespace stressrig {

using OnReaped = std::function<void(pid_t, const ExitStatus&)>;

void become_subreaper();

/// Removes the file that LLVM's and Intel's OpenMP runtimes leave when their process is killed.
void tidy_after(pid_t pid);

/// Reaps the children that have exited. Returns false if no children are left.
bool reap(const OnReaped& on_reaped);

/// Stops, kills and reaps all descendants of this process.
void end_descendants(const OnReaped& on_reaped);

}  // namespace stressrig
