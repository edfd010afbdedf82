#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/fd.h"
#include "core/units.h"

namespace stressrig {

/// A regular file that the job has as its standard output or error. The job writes to the file
/// itself, so it can sync it, seek in it and see its errors. The recorder reads what is added.
class OutputFile {
 public:
  /// `numbers` are this process's descriptors that lead to one file. Nothing unless that is a
  /// regular file which may also be read.
  static std::optional<OutputFile> follow(std::vector<int> numbers);

  int fd() const { return file_.get(); }
  const std::vector<int>& numbers() const { return numbers_; }

  struct Addition {
    /// Bytes that were passed over, because the job writes faster than they can be recorded.
    int64_t lost = 0;
    std::string bytes;
  };
  Addition read_new();

  /// Whether another `watch` than `own_parent` has been seen to have this file as its output. It
  /// looks ever more rarely.
  bool is_shared(pid_t own_parent);

  /// stressrig is about to write this to the file, and it is no output of the job's.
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
