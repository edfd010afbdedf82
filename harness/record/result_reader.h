#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/files.h"
#include "harness/record/unreadable.h"

namespace stressrig {

/// Finds and reads stored runs, baselines and results of `validate`. Each entry is either read or
/// listed in `unreadable`, and one bad entry never keeps the others from being read.
///
/// It follows symbolic links and visits each file and folder once. An entry that is also reachable
/// without a link is reported under that path. All searches throw InputError for a path that does
/// not exist.
class ResultReader {
 public:
  /// The run folders at or below `path`, including those whose result.json is missing. If `path` is
  /// a file, its folder is searched. Runs nested in a run, such as its twin, are not listed.
  std::vector<fs::path> find_runs(const fs::path& path);

  /// Like find_runs for several paths, without duplicates. Throws InputError for a path with no
  /// runs.
  std::vector<fs::path> find_all_runs(const std::vector<std::string>& paths);

  enum class Depth : uint8_t { top_level, any };

  /// The JSON files in or below `path` that belong to no run, or `path` itself if it is not a
  /// folder.
  std::vector<fs::path> find_documents(const fs::path& path, Depth depth);

  /// Calls `read`. If that throws, lists `path` as unreadable and returns false.
  bool try_read(const fs::path& path, const std::function<void()>& read);

  const std::vector<Unreadable>& unreadable() const { return unreadable_; }

  /// Whether a search of `path` has led to an unreadable entry.
  bool has_unreadable_in(const fs::path& path) const;

  /// Throws an InputError that names every unreadable entry, if there is any.
  void throw_if_any_unreadable() const;

 private:
  std::vector<Unreadable> unreadable_;
};

/// Whether `folder` contains a run's result.json or journal, or is named like a run.
bool is_run_folder(const fs::path& folder);

}  // namespace stressrig
