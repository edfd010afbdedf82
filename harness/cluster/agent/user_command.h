#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/spawn.h"
#include "harness/model/job_command.h"

namespace stressrig {

/// Builds the command for a user's job, expanding the variables that the node sets.
Command expand_command(const JobCommand& job, const std::map<std::string, std::string>& from_node,
                       bool restarted = false);

/// Returns why the job cannot start on this host: its working directory or one of its
/// `python_modules` is missing. Returns nullopt otherwise.
std::optional<std::string> missing_for(const JobCommand& job);

}  // namespace stressrig
