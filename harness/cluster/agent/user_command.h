#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/spawn.h"
#include "harness/model/job_command.h"

namespace stressrig {

/// A user's job as it is to be started, given the variables that the node sets.
Command expand_command(const JobCommand& job, const std::map<std::string, std::string>& from_node,
                       bool restarted = false);

/// Which of its `python_modules` this host lacks, if any.
std::optional<std::string> missing_for(const JobCommand& job);

}  // namespace stressrig
