#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "harness/commands/run/judge/comparison.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// What one run leaves behind, kept for as long as it may have to be compared.
class Outputs {
 public:
  /// Before the run. `folder` is made, and is the `keep_in` of its launch.
  Outputs(const SameResult& how, fs::path folder);

  const fs::path& folder() const { return folder_; }

  /// Right after the run, since the next may overwrite files outside its work folder.
  void collect();

  Comparison compare_with(const Outputs& other) const;

 private:
  Comparison compare_files(const Outputs& other) const;
  Comparison ask_command(const Outputs& other) const;

  const SameResult* how_;
  fs::path folder_;
  /// What was there before is no result of this run.
  std::map<fs::path, fs::file_time_type> stale_;
  std::map<std::string, uint64_t> digests_;
  std::optional<std::string> unmatched_;
};

}  // namespace stressrig
