#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

enum class Style : uint8_t { plain, bold, good, bad, doubtful };

/// A standard stream, which may or may not be a terminal.
class Terminal {
 public:
  explicit Terminal(int fd);

  /// Its cursor can be moved.
  bool live() const { return live_; }

  /// The columns to fit text into.
  size_t width() const;

  /// `text` in that style, where colour is possible and NO_COLOR is not set.
  std::string paint(Style style, std::string_view text) const;

  /// A reader that has gone away is not an error.
  void write(std::string_view text) const;

  /// `label`, then `text` broken between words so that all its lines start in the same column.
  std::string hang(const std::string& label, Style label_style, std::string_view text) const;

  /// Columns padded to line up, the last of them broken like that.
  std::string table(const std::vector<std::vector<std::string>>& rows) const;

 private:
  int fd_;
  bool live_;
  bool colour_;
};

}  // namespace stressrig
