#pragma once

#include <string>

#include "core/files.h"
#include "core/yaml/node.h"

namespace stressrig {

/// Reads one YAML document. Throws ScenarioError for bad syntax, a duplicate key, nesting over 64
/// deep, or aliases that expand without measure. Positions name `source`, with lines if `is_file`.
Node parse_yaml(const std::string& text, const std::string& source, bool is_file = true);

/// Also refuses a file over 1 MiB.
Node read_yaml_file(const fs::path& path);

/// For a file that a flag names. Also refuses one that sets nothing, which would pass for a check
/// that was made: it is what a failed download or template leaves.
Node read_settings_file(const fs::path& path);

std::string emit_yaml(const Node& node);

}  // namespace stressrig
