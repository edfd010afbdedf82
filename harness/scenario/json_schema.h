#pragma once

#include "core/json.h"

namespace stressrig {

/// The JSON Schema of scenario files, for editors. The schema describes only the usual spellings.
/// `lint` also accepts other letter cases and quoted numbers, and makes checks that a schema cannot
/// express.
Json scenario_json_schema();

}  // namespace stressrig
