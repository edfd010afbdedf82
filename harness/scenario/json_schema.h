#pragma once

#include "core/json.h"

namespace stressrig {

/// The JSON Schema of scenario files, for editors. It describes the usual spellings: `lint` also
/// takes other letter cases and quoted numbers, and checks what a schema cannot.
Json scenario_json_schema();

}  // namespace stressrig
