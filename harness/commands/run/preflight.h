#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cluster/launch/launch_settings.h"
#include "harness/model/host_report.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Stores the nodes' names in the plan, and resolves the faults that target a node by name. Throws
/// if the job has no such node.
void find_named_nodes(Plan& plan, const std::vector<HostReport>& hosts,
                      const LaunchSettings& launch);

/// If these hosts cannot run the plan, returns the reason and what would help. `local` means that
/// all hosts are this machine.
std::optional<std::string> reason_to_skip(const Plan& plan, const std::vector<HostReport>& hosts,
                                          bool local, bool allow_emulation);

}  // namespace stressrig
