#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/files.h"
#include "harness/diagnose/dumps/dump_merger.h"

namespace stressrig {

inline constexpr size_t kMaxDumpBytes = size_t{64} << 20;

/// The flight-recorder dumps of one job.
struct JobDumps {
  JobOperations operations;
  /// The file of each rank in `operations`.
  std::map<int, fs::path> files;
  /// For a rank whose dump is empty or damaged: the file, and what is wrong with it.
  std::map<int, std::pair<fs::path, std::string>> unusable;
};

/// Picks the dumps out of the files that `explain` is given. The last number in a file's name is
/// its rank.
class DumpFiles {
 public:
  /// True if the file is a dump, and so no log.
  bool offer(const fs::path& file);

  /// Why the dumps cannot be used, if they cannot.
  const std::optional<std::string>& problem() const { return problem_; }

  /// Nullopt if there was no dump, or if there is a problem.
  std::optional<JobDumps> finish();

  /// What is wrong with the file, if it began like a dump and is not one.
  std::optional<std::string> flaw_of(const fs::path& file) const;

 private:
  DumpMerger merger_;
  std::map<int, fs::path> files_;
  /// The dumps' names without their ranks.
  std::set<std::string> name_patterns_;
  /// Files that count as dumps if they are named like one that was read.
  std::map<fs::path, std::string> flawed_;
  std::optional<std::string> problem_;
};

}  // namespace stressrig
