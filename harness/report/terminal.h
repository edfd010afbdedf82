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

  /// Whether the stream is a terminal that supports cursor movement.
  bool live() const { return live_; }

  /// The number of columns at which to wrap text.
  size_t width() const;

  /// `text` in that style, where colour is possible and NO_COLOR is not set.
  std::string paint(Style style, std::string_view text) const;

  /// Ignores write errors, such as a closed pipe.
  void write(std::string_view text) const;

  /// `label`, followed by `text` word-wrapped with a hanging indent.
  std::string hang(const std::string& label, Style label_style, std::string_view text) const;

  /// Aligned columns. The last column is wrapped as in hang().
  std::string table(const std::vector<std::vector<std::string>>& rows) const;

 private:
  int fd_;
  bool live_;
  bool colour_;
};

}  // namespace stressrig
