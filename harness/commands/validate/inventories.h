#pragma once

#include "harness/commands/validate/session.h"

namespace stressrig {

/// It is taken whichever checks are chosen, since it tells which GPUs there are.
void open_inventory(ValidationSession& session, const PassCriteria& criteria);

/// Takes it again, and fails what the checks have made worse.
void close_inventory(ValidationSession& session, const Validation& measured);

}  // namespace stressrig
