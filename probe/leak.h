#pragma once

#include "probe/page.h"

namespace stressrig::probe {

/// Carries out the armed leaks of the period that has just ended.
void leak_after(LeakRule::Period period);

}  // namespace stressrig::probe
