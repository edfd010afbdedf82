#pragma once

#include "harness/commands/validate/inspection.h"

namespace stressrig {

/// It is taken whichever checks are chosen, since it tells which GPUs there are.
void open_inventory(Inspection& inspection, const Standards& standards);

/// Takes it again, and fails what the checks have made worse.
void close_inventory(Inspection& inspection, const Validation& measured);

}  // namespace stressrig
