#pragma once

#include "core/files.h"
#include "core/yaml/node.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Some scenarios can run but are almost surely mistaken. `lint` rejects them, and `run` only
/// warns.
enum class Strictness : uint8_t { run, lint };

/// Validates and plans a scenario from `file`, whose matrix is already expanded. Throws
/// YamlErrors.
Plan make_plan(Node scenario, const fs::path& file, Strictness strictness = Strictness::run);

}  // namespace stressrig
