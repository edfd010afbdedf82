#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cluster/launch/launch_settings.h"
#include "harness/model/host_report.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Puts their names in the plan, and aims the faults whose target is a node's name. Throws if the
/// job has no such node.
void find_named_nodes(Plan& plan, const std::vector<HostReport>& hosts,
                      const LaunchSettings& launch);

/// Why these hosts cannot run the plan, with what would help, if they cannot. `local` ones are all
/// this machine.
std::optional<std::string> reason_to_skip(const Plan& plan, const std::vector<HostReport>& hosts,
                                          bool local, bool allow_emulation);

}  // namespace stressrig
