#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "harness/commands/run/judge/comparison.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// The outputs of one run, kept for as long as they may be needed for a comparison.
class Outputs {
 public:
  /// Construct this before the run. Creates `folder`, which becomes the run's `Launch::keep_in`.
  Outputs(const SameResult& how, fs::path folder);

  const fs::path& folder() const { return folder_; }

  /// Call this right after the run, since the next run may overwrite files outside the work folder.
  void collect();

  Comparison compare_with(const Outputs& other) const;

 private:
  Comparison compare_files(const Outputs& other) const;
  Comparison ask_command(const Outputs& other) const;

  const SameResult* how_;
  fs::path folder_;
  /// Modification times from before the run. A file that is unchanged is not an output of this run.
  std::map<fs::path, fs::file_time_type> stale_;
  std::map<std::string, uint64_t> digests_;
  std::optional<std::string> unmatched_;
};

}  // namespace stressrig
