#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "core/yaml/node.h"

namespace stressrig {

// Values that depend on where the scenario is, or on the environment. All throw ScenarioError.

/// Gives the glob that the node will use, and leaves in `node` the spelling that reads back as it.
std::string resolve_path(Node& node, const fs::path& folder);
/// Likewise for a folder that exists.
std::string resolve_folder(Node& node, const fs::path& folder);

/// A command's words with all variables expanded but those `left`. They still need one expansion.
std::vector<std::string> resolve_words(const Node& command, const std::vector<std::string>& left);

/// Refuses a pattern that RE2 does, or that names a group which is not among `groups`, if
/// there are any.
void check_pattern(const Node& node, const std::vector<std::string>& groups);

}  // namespace stressrig
