#pragma once

#include <cstdint>

#include "core/files.h"

namespace stressrig::workload {

// A rank's file of losses, with a line for each epoch.

/// Reopens the file each time, as experiment trackers do, so a job that has run out of descriptors
/// fails here.
void append_metrics(const fs::path& path, int64_t epoch, double loss);

/// Drops the lines of later epochs, which a resumed job writes again.
void rewind_metrics(const fs::path& path, int64_t epochs);

}  // namespace stressrig::workload
