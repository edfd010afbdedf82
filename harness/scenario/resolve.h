#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "core/yaml/node.h"

namespace stressrig {

// These functions resolve values that depend on the scenario's location or on the environment. All
// throw YamlError.

/// Returns the glob that the agent will use. Rewrites `node` so that it resolves to the same glob
/// when the plan is read back.
std::string resolve_path(Node& node, const fs::path& folder);
/// Like resolve_path(), for a folder that must exist.
std::string resolve_folder(Node& node, const fs::path& folder);

/// A command's arguments, with all variables expanded except those in `left`. The result still
/// needs one pass of expand_variables().
std::vector<std::string> resolve_words(const Node& command, const std::vector<std::string>& left);

/// Rejects a pattern that RE2 cannot compile. Unless `groups` is empty, also rejects a named group
/// that is not in `groups`.
void check_pattern(const Node& node, const std::vector<std::string>& groups);

}  // namespace stressrig
