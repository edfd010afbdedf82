#pragma once

// Typed parameters. One declaration drives validation, defaults, `list` and the JSON Schema.

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/named_enum.h"

namespace stressrig {

/// `word` accepts only the Param's `words`. `amount` is a size or a count. `path` is a glob. Both
/// `path` and `folder` expand `${NAME}`. `command` is a list of arguments, encoded as JSON.
STRESSRIG_NAMED_ENUM(ParamType, boolean, integer, real, size, duration, signal, amount, word, text,
                     path, folder, command)

struct Param {
  std::string name;
  ParamType type = ParamType::text;
  std::string help;
  /// The default, spelled as a user would. Without one the parameter is optional or required.
  std::optional<std::string> fallback;
  bool required = false;
  /// Keywords that are accepted in addition to values of `type`, such as `never` for a duration.
  std::vector<std::string> words;
  /// Bounds of a number; in bytes for a size, in seconds for a duration.
  double min = 0;
  double max = std::numeric_limits<double>::infinity();
};

/// Validates `text` against `param`, and returns its canonical spelling. Throws InputError.
std::string canonical_value(const Param& param, std::string_view text);

/// "a size", "a time or never", "mlp, cnn or transformer".
std::string describe_type(const Param& param);

/// Parameters by name, in canonical spelling. A fault's settings are sent to the node in this form,
/// and the fault parses them into its own struct there.
using ParamValues = std::map<std::string, std::string>;

}  // namespace stressrig
