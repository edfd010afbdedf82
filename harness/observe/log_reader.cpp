#include "harness/observe/log_reader.h"

#include <utility>

#include "core/secrets/secrets.h"

namespace stressrig {
namespace {

/// The bytes that a line takes in the journal in addition to its text.
constexpr int64_t kLineOverhead = 80;
/// Long enough to hold a secret and its name.
constexpr size_t kCutContext = 1024;

}  // namespace

std::vector<Event> LogReader::feed(std::string_view bytes, bool congested) {
  std::vector<Event> events;
  for (const char byte : bytes) {
    // A progress bar's carriage return also ends a line. An overlong line is split at a UTF-8
    // character boundary.
    const bool ends_line = byte == '\n' || byte == '\r';
    const size_t slack = (byte & 0xC0) == 0x80 ? 3 : 0;
    if (ends_line || line_.size() >= kMaxLineLength + slack) end_line(congested, events);
    if (!ends_line) line_ += byte;
  }
  return events;
}

std::vector<Event> LogReader::flush() {
  std::vector<Event> events;
  end_line(true, events);
  release_held(events);
  return events;
}

void LogReader::end_line(bool congested, std::vector<Event>& events) {
  if (line_.empty()) return;
  if (!cut_line_.empty()) secrets().learn_across(cut_line_, line_);
  cut_line_ = line_.size() >= kMaxLineLength ? line_.substr(line_.size() - kCutContext) : "";
  if (on_line_) on_line_(line_);
  held_.push_back(std::exchange(line_, {}));
  if (held_.size() > kLinesKeptAtEnd) {
    held_.pop_front();
    ++dropped_;
  }
  if (!congested && budget_left_ > 0) release_held(events);
}

void LogReader::release_held(std::vector<Event>& events) {
  if (dropped_ > 0) events.emplace_back(Dropped{kDroppedLogLines, std::exchange(dropped_, 0)});
  for (std::string& line : held_) {
    budget_left_ -= static_cast<int64_t>(line.size()) + kLineOverhead;
    events.emplace_back(LogLine{std::move(line)});
  }
  held_.clear();
}

}  // namespace stressrig
