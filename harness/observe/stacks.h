#pragma once

#include <functional>
#include <string>

#include "harness/observe/probe_channel.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Opens /proc/PID/mem for reading. The result is empty, with `errno` set, on failure.
using MemoryOpener = std::function<Fd(pid_t)>;

/// On a kernel with Yama, such as Ubuntu's, only an ancestor of the process can do this.
Fd open_memory(pid_t pid);

/// Returns the states and stacks of a rank's processes as readable text, with a reason for each
/// missing stack. The call usually takes milliseconds, and at most a second.
std::string stacks_of(int rank, const std::list<JobProcess>& members, probe::Page& page,
                      const ProbeFolder& folder, const MemoryOpener& open);

}  // namespace stressrig
