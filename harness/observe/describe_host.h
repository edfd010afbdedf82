#pragma once

#include "core/files.h"
#include "harness/model/host_report.h"

namespace stressrig {

/// What can be read without trying anything, so it has no `features`. The free disk is `folder`'s.
HostReport describe_host(const fs::path& folder);

}  // namespace stressrig
