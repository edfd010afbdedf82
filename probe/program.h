#pragma once

#include "probe/page.h"

namespace stressrig::probe {

/// What kind of program this process runs.
ProgramInfo describe_program();

}  // namespace stressrig::probe
