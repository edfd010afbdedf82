#pragma once

#include <string>
#include <vector>

#include "core/files.h"

namespace stressrig {

// A scenario's globs: absolute, or starting with kWorkDirVariable. `*` also matches slashes.

/// Stands for the run's work folder at the start of a path, until the node knows where that is.
inline constexpr std::string_view kWorkDirVariable = "${STRESSRIG_WORK_DIR}";

struct SplitGlob {
  /// The folder before the first wildcard, with links resolved and a slash at its end.
  std::string root;
  /// For the rest of a path.
  std::string names;
};

SplitGlob split_glob(const std::string& glob, const fs::path& work_dir);

/// In sorted order. A folder that matches stands for all files below it.
std::vector<fs::path> files_matching(const std::string& glob, const fs::path& work_dir);

}  // namespace stressrig
