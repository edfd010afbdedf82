#pragma once

#include "harness/record/file_names.h"
#include "harness/record/result_reader.h"

namespace stressrig::test {

/// The runs below `folder` that have got as far as a result.json. The folder need not be there yet.
inline std::vector<fs::path> runs_below(const fs::path& folder) {
  if (!fs::exists(folder)) return {};
  std::vector<fs::path> runs = ResultReader().find_runs(folder);
  std::erase_if(runs, [](const fs::path& run) { return !fs::exists(run / kResultFile); });
  return runs;
}

}  // namespace stressrig::test
