#pragma once

#include "harness/commands/cli/output.h"
#include "harness/commands/watch/gather.h"

namespace stressrig {

/// Merges the partial records of a watched job's tasks. The tasks may all have been killed before
/// one of them could do so. A failure is only a warning.
inline void gather_if_possible(const fs::path& path) {
  try {
    gather_stale(path);
  } catch (const std::exception& error) {
    print_warning(fmt::format("cannot merge the tasks' latest records, so they are left out: {}",
                              error.what()));
  }
}

}  // namespace stressrig
