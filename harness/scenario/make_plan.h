#pragma once

#include "core/files.h"
#include "core/yaml/node.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// `lint` also refuses what is almost surely a mistake but can be run, and `run` warns of it.
enum class Strictness : uint8_t { run, lint };

/// Checks a scenario without a matrix, which came from `file`. Throws ScenarioErrors.
Plan make_plan(Node scenario, const fs::path& file, Strictness strictness = Strictness::run);

}  // namespace stressrig
