#pragma once

#include "core/files.h"
#include "harness/model/host_report.h"

namespace stressrig {

/// Describes the host without running any capability test, so `features` is left unset. Free disk
/// space is measured at `folder`.
HostReport describe_host(const fs::path& folder);

}  // namespace stressrig
