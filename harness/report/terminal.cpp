#include "harness/report/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/fd.h"
#include "core/text.h"

namespace stressrig {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Terminal::Terminal(int fd)
    : fd_(fd),
      live_(isatty(fd) == 1 && variable("TERM") != "dumb"),
      colour_(live_ && variable("NO_COLOR").empty()) {}

size_t Terminal::width() const {
  // Output that is not a terminal is not wrapped, so that its lines can be searched for.
  if (!live_) return SIZE_MAX;
  winsize size{};
  return ioctl(fd_, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? std::min<size_t>(size.ws_col, 120)
                                                               : 80;
}

std::string Terminal::paint(Style style, std::string_view text) const {
  constexpr std::array kCodes{"", "1", "1;32", "1;31", "1;33"};
  if (!colour_ || style == Style::plain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(style)), text);
}

void Terminal::write(std::string_view text) const {
  write_all(fd_, escape_invisible(text));
}

std::string Terminal::hang(const std::string& label, Style label_style,
                           std::string_view text) const {
  std::string result = paint(label_style, label);
  const size_t columns = width();
  size_t column = label.size();
  for (const std::string& word : split(text, ' ')) {
    if (column > label.size()) {
      const bool fits = column + 1 + word.size() < columns;
      result += fits ? " " : "\n" + std::string(label.size(), ' ');
      column = fits ? column + 1 : label.size();
    }
    result += word;
    column += word.size();
  }
  return result + "\n";
}

std::string Terminal::table(const std::vector<std::vector<std::string>>& rows) const {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string start = "  ";
    for (size_t i = 0; i + 1 < row.size(); ++i) start += fmt::format("{:{}}  ", row[i], widths[i]);
    text += hang(start, Style::plain, row.back());
  }
  return text;
}

}  // namespace stressrig
