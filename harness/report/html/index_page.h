#pragma once

#include <vector>

#include "core/files.h"
#include "harness/model/result.h"

namespace stressrig {

/// Writes `folder`/index.html, with a row for each scenario, worst first, and links to the runs'
/// pages. Returns the file's path. Throws if the write fails.
fs::path write_index_page(const fs::path& folder, const std::vector<RunResult>& results);

}  // namespace stressrig
