#pragma once

// What becomes of stored files on their way.

#include "tests/support/rig.h"

namespace stressrig::test {

/// Of ASCII text: emptied, cut in half, and saved as UTF-16.
inline Words damaged_forms_of(const std::string& text) {
  std::string utf16 = "\xff\xfe";
  for (const char c : text) utf16 += {c, '\0'};
  return {"", "{}", text.substr(0, text.size() / 2), utf16};
}

/// With a byte order mark and CRLF.
inline std::string as_saved_on_windows(const std::string& text) {
  std::string saved = "\xef\xbb\xbf";
  for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
  return saved;
}

/// Why each entry was unreadable, from a command's `--json`.
inline Words unreadable_in(const Reply& reply) {
  Words reasons;
  for (const Document& entry : reply.json().value("unreadable", Document::array())) {
    reasons.push_back(entry["why"]);
  }
  return reasons;
}

}  // namespace stressrig::test
