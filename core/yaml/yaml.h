#pragma once

#include <string>

#include "core/files.h"
#include "core/yaml/node.h"

namespace stressrig {

/// Parses one YAML document. Throws YamlError for bad syntax, a duplicate key, nesting over 64
/// deep, or aliases that expand beyond the size limit. Positions name `source`, and have line
/// numbers if `is_file`.
Node parse_yaml(const std::string& text, const std::string& source, bool is_file = true);

/// Like parse_yaml, but reads a file, and rejects one over 1 MiB.
Node read_yaml_file(const fs::path& path);

/// Reads a file that a flag names. Also rejects a file that sets no value. A failed download or
/// template leaves such a file, and accepting it would look as if its checks had been made.
Node read_settings_file(const fs::path& path);

std::string emit_yaml(const Node& node);

}  // namespace stressrig
