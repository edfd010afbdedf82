#pragma once

#include <unistd.h>

#include "core/fd.h"
#include "core/json.h"
#include "core/text.h"
#include "harness/model/vocabulary.h"
#include "harness/record/unreadable.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// Throws if the write fails, unless the reader has closed the pipe. Progress output may be lost,
/// but a command whose result was lost must not appear to succeed.
inline void print_document(const std::string& text) {
  if (!write_all(STDOUT_FILENO, escape_invisible(text)) && errno != EPIPE) {
    throw_errno("cannot write to standard output");
  }
}

/// Prints the single document of `--json`: the format version, then `members`.
inline void print_json(const Json& members) {
  Json document{{"format", kRecordFormat}};
  document.update(members);
  print_document(json_text(document, 2) + "\n");
}

inline void print_warning(const std::string& text) {
  const Terminal errors(STDERR_FILENO);
  errors.write(fmt::format("{} {}\n", errors.paint(Style::doubtful, "warning:"), text));
}

inline void print_unreadable(const std::vector<Unreadable>& entries) {
  const Terminal errors(STDERR_FILENO);
  for (const Unreadable& entry : entries) {
    errors.write(
        fmt::format("{} {}\n", errors.paint(Style::bad, "unreadable:"), printable(entry.why)));
  }
}

}  // namespace stressrig
