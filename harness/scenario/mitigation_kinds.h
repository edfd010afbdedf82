#pragma once

#include <string>
#include <vector>

#include "core/params.h"

namespace stressrig {

struct MitigationKind {
  std::string name;
  std::string summary;
  std::vector<Param> params;
  /// The flags that enable the mitigation in the built-in workload. Null if the mitigation acts
  /// from outside the job, and so works with any command.
  std::vector<std::string> (*flags)(const ParamValues&) = nullptr;
};

/// These drive validation, `list` and the JSON Schema.
const std::vector<MitigationKind>& mitigation_kinds();

}  // namespace stressrig
