#pragma once

#include <string>
#include <vector>

#include "harness/monitor/probe_channel.h"
#include "harness/monitor/process_table.h"

namespace stressrig {

/// Where a rank's processes are, and its trainer's Python and native stacks, as text for people.
/// It takes milliseconds, and at most a few seconds.
std::string stacks_of(int rank, const std::list<Member>& members, probe::Page& page,
                      const ProbeFolder& folder);

}  // namespace stressrig
