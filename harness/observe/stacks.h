#pragma once

#include <string>

#include "harness/observe/probe_channel.h"
#include "harness/observe/process_access.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Returns the states and stacks of a rank's processes as readable text, with a reason for each
/// missing stack. The call usually takes milliseconds, and at most a second.
std::string stacks_of(int rank, const std::list<JobProcess>& members, probe::Page& page,
                      const ProbeFolder& folder, const ProcessAccess& access);

}  // namespace stressrig
