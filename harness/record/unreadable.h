#pragma once

#include <string>

namespace stressrig {

/// A stored result that a command should have read and could not. It rules out a pass.
struct Unreadable {
  std::string path;
  /// A whole message, which names the file at fault.
  std::string why;

  friend bool operator==(const Unreadable&, const Unreadable&) = default;

  static void fields(auto& self, auto& field) {
    field("path", self.path);
    field("why", self.why);
  }
};

}  // namespace stressrig
