#pragma once

#include <deque>
#include <map>
#include <string>

#include "core/files.h"

namespace stressrig {

/// The stacks/ folder of a run. It keeps the stacks of each rank's latest hangs, because harmless
/// pauses come before the hang that ends a job.
class StackFiles {
 public:
  static constexpr size_t kMaxHangs = 8;

  explicit StackFiles(fs::path folder) : folder_(std::move(folder)) {}

  /// Throws on an I/O error.
  void append(int rank, int attempt, const std::string& text);

 private:
  struct Entry {
    int attempt;
    size_t size;
  };

  fs::path file_of(int rank, int attempt) const;

  fs::path folder_;
  std::map<int, std::deque<Entry>> entries_;
};

}  // namespace stressrig
