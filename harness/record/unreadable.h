#pragma once

#include <string>

namespace stressrig {

/// A stored result that a command needed and could not read. It prevents a `pass` verdict.
struct Unreadable {
  std::string path;
  /// A complete error message, which names the unreadable file.
  std::string why;

  friend bool operator==(const Unreadable&, const Unreadable&) = default;

  static void fields(auto& self, auto& field) {
    field("path", self.path);
    field("why", self.why);
  }
};

}  // namespace stressrig
