#pragma once

#include <functional>
#include <string>

#include "harness/observe/probe_channel.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Opens /proc/PID/mem for reading. The result is empty, with `errno` set, on failure.
using MemoryOpener = std::function<Fd(pid_t)>;

/// Where the kernel has Yama, as Ubuntu's does, this works only in an ancestor of the process.
Fd open_memory(pid_t pid);

/// Where a rank's processes are, and their stacks, as text for people. It says why for each stack
/// that it lacks. It takes milliseconds, and at most a second.
std::string stacks_of(int rank, const std::list<JobProcess>& members, probe::Page& page,
                      const ProbeFolder& folder, const MemoryOpener& open);

}  // namespace stressrig
