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

/// `word` takes only the Param's words; `amount` is a size or a count; `path` is a glob, and
/// it and `folder` expand `${NAME}`; a `command` is a list of words, which travels as JSON.
STRESSRIG_NAMED_ENUM(ParamType, boolean, integer, real, size, duration, signal, amount, word, text,
                     path, folder, command)

struct Param {
  std::string name;
  ParamType type = ParamType::text;
  std::string help;
  /// The default, spelled as a user would. Without one the parameter is optional or required.
  std::optional<std::string> fallback;
  bool required = false;
  /// Accepted beside the values of `type`, such as `never` for a duration.
  std::vector<std::string> words;
  /// Bounds of a number; in bytes for a size, in seconds for a duration.
  double min = 0;
  double max = std::numeric_limits<double>::infinity();
};

/// Checks `text` against `param` and gives the one spelling of its value. Throws InputError.
std::string canonical_value(const Param& param, std::string_view text);

/// "a size", "a time or never", "mlp, cnn or transformer".
std::string describe_type(const Param& param);

/// Parameters by name, each as canonical_value spelled it. This is how a fault's settings travel
/// to the node, where the fault reads them into a struct of its own.
using ParamValues = std::map<std::string, std::string>;

}  // namespace stressrig
