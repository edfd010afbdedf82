#pragma once

#include <string>
#include <vector>

#include "harness/cluster/launch/launch_settings.h"

namespace stressrig {

// The parts of an agent's command line that all launchers share.

/// The path at which a node first looks for stressrig.
std::string agent_program(const LaunchSettings& settings);

std::vector<std::string> agent_flags(const LaunchSettings& settings);

/// A shell command that runs the agent on another machine and then reports its exit code. If `node`
/// is empty, Slurm's task number is used.
std::vector<std::string> wrapped_agent(const LaunchSettings& settings, const std::string& node);

inline void append_words(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace stressrig
