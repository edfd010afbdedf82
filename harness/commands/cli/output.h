#pragma once

#include <unistd.h>

#include "core/fd.h"
#include "core/json.h"
#include "core/text.h"
#include "harness/model/vocabulary.h"
#include "harness/record/unreadable.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// Unlike progress, a document that did not arrive must not pass for one that did.
inline void print_document(const std::string& text) {
  if (!write_all(STDOUT_FILENO, escape_invisible(text)) && errno != EPIPE) {
    throw_errno("cannot write to standard output");
  }
}

/// The one document of `--json`: the format's version, then `members`.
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
