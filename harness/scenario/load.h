#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "core/yaml/node.h"
#include "harness/scenario/make_plan.h"

namespace stressrig {

/// A value from the command line, put in place of the scenario's own.
struct Override {
  /// A dotted path, such as `faults.0.at.step`.
  std::string key;
  Node value;
};

/// From KEY=VALUE, where VALUE is YAML. Errors will name `flag`.
Override parse_override(const std::string& assignment, const std::string& flag);

/// One plan for each combination of the file's matrix. An override pins that key of the matrix.
/// Throws ScenarioError; that is a ScenarioErrors if the file is YAML and a mapping.
std::vector<Plan> load_plans(const fs::path& file, const std::vector<Override>& overrides = {},
                             Strictness strictness = Strictness::run);

/// The scenario files that an argument names: a file, all below a folder, or the name of one below
/// `installed`. Throws InputError if it names none.
std::vector<fs::path> find_scenarios(const std::string& argument, const fs::path& installed);

}  // namespace stressrig
