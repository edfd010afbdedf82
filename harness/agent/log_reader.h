#pragma once

#include <deque>
#include <string>
#include <vector>

#include "core/fd.h"
#include "core/observation.h"

namespace stressrig {

/// Turns a rank's output into lines, at a bounded cost however much it prints. Past its budget it
/// keeps only the latest lines, for `flush`, because the error that matters comes last.
class LogReader {
 public:
  static constexpr size_t kLongestLine = 4096;
  static constexpr size_t kLinesKeptAtEnd = 200;

  explicit LogReader(Fd pipe, Bytes budget = kMiB * 16);

  /// -1 once the output has ended.
  int fd() const { return pipe_.get(); }

  /// What has arrived. While `congested`, lines are held back as if the budget were spent.
  std::vector<Event> read(bool congested);

  /// An unfinished line, and what was held back.
  std::vector<Event> flush();

 private:
  void end_line(bool congested, std::vector<Event>& events);
  void release_held(std::vector<Event>& events);

  Fd pipe_;
  int64_t budget_left_;
  std::string line_;
  std::deque<std::string> held_;
  int64_t dropped_ = 0;
};

}  // namespace stressrig
