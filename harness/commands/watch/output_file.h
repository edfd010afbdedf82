#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/fd.h"
#include "core/units.h"

namespace stressrig {

/// A regular file that is the job's stdout or stderr. The job writes to the file directly, so
/// fsync, seek and write errors work as usual. The recorder reads what the job appends.
class OutputFile {
 public:
  /// `numbers` are this process's descriptors that refer to one file. Returns nullopt unless that
  /// file is a readable regular file.
  static std::optional<OutputFile> follow(std::vector<int> numbers);

  int fd() const { return file_.get(); }
  const std::vector<int>& numbers() const { return numbers_; }

  struct Addition {
    /// Bytes that were skipped because the job writes faster than they can be recorded.
    int64_t lost = 0;
    std::string bytes;
  };
  Addition read_new();

  /// Whether a `watch` other than `own_parent` has been seen with this file as its output. The
  /// interval between searches doubles each time.
  bool is_shared(pid_t own_parent);

  /// Call this before stressrig writes `own_text` to the file, so that the text is not recorded as
  /// the job's output.
  void leave_out(const std::string& own_text) { own_texts_.push_back(own_text); }

 private:
  OutputFile(std::vector<int> numbers, Fd file, int64_t position)
      : numbers_(std::move(numbers)), file_(std::move(file)), position_(position) {}

  std::vector<int> numbers_;
  Fd file_;
  int64_t position_;
  std::vector<std::string> own_texts_;
  bool shared_ = false;
  Duration opened_at_ = monotonic_now();
  Duration next_search_{};
};

}  // namespace stressrig
