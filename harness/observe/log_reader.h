#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model/observation.h"

namespace stressrig {

/// Splits a job's output into lines, at a bounded cost however much the job prints. Once the budget
/// is spent, only the latest lines are kept for `flush`, because the error that matters comes last.
class LogReader {
 public:
  static constexpr size_t kMaxLineLength = 4096;
  static constexpr size_t kLinesKeptAtEnd = 200;
  static constexpr Bytes kBudget = kMiB * 16;
  using OnLine = std::function<void(const std::string&)>;

  /// `on_line` is called for every line, including dropped lines.
  explicit LogReader(Bytes budget = kBudget, OnLine on_line = nullptr)
      : budget_left_(budget.count), on_line_(std::move(on_line)) {}

  /// While `congested`, lines are held back as if the budget were spent.
  std::vector<Event> feed(std::string_view bytes, bool congested);
  /// Returns the lines that were held back, and any unfinished line.
  std::vector<Event> flush();
  /// Raises the remaining budget to at least `least`.
  void top_up(Bytes least) { budget_left_ = std::max(budget_left_, least.count); }

 private:
  void end_line(bool congested, std::vector<Event>& events);
  void release_held(std::vector<Event>& events);

  int64_t budget_left_;
  OnLine on_line_;
  std::string line_;
  /// The end of the previous line, if that line was split for length and `line_` continues it.
  std::string cut_line_;
  std::deque<std::string> held_;
  int64_t dropped_ = 0;
};

}  // namespace stressrig
