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
/// It follows symbolic links and visits each file and folder once, by its own name where it has one
/// below the path. All searches throw InputError for a path that does not exist.
class ResultReader {
 public:
  /// The folders of the runs at or below `path`, also of those that have lost their result.json. A
  /// file stands for the run that it is in. A run's twins and parts are part of it.
  std::vector<fs::path> find_runs(const fs::path& path);

  /// The same for several paths, each run once. Throws InputError for a path that holds nothing.
  std::vector<fs::path> find_all_runs(const std::vector<std::string>& paths);

  enum class Depth : uint8_t { top_level, any };

  /// The JSON files in or below `path` that belong to no run, or `path` itself if it is no folder.
  std::vector<fs::path> find_documents(const fs::path& path, Depth depth);

  /// Calls `read`. If that throws, lists `path` as unreadable and gives false.
  bool try_read(const fs::path& path, const std::function<void()>& read);

  const std::vector<Unreadable>& unreadable() const { return unreadable_; }

  /// Whether a search of `path` has led to an unreadable entry.
  bool has_unreadable_in(const fs::path& path) const;

  /// Throws an InputError that names every unreadable entry, if there is any.
  void throw_if_any_unreadable() const;

 private:
  std::vector<Unreadable> unreadable_;
};

/// It holds a run's result.json or journal, or has a run's name.
bool is_run_folder(const fs::path& folder);

}  // namespace stressrig
