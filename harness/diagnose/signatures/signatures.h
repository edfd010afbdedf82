#pragma once

// The one table of error messages, for the detectors and for `explain`. signatures.yaml has its
// rows; docs/explain.md, its format.

#include <re2/re2.h>
#include <re2/set.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "harness/model/vocabulary.h"

namespace stressrig {

/// What a line shows: its cause; likely causes; that somebody else failed first; that a launcher is
/// ending the rest; a fact that helps to read other lines; nothing, however it looks.
STRESSRIG_NAMED_ENUM(Shows, proof, hint, consequence, cleanup, context, nothing)

struct Signature {
  std::shared_ptr<const RE2> pattern;
  /// If set, one of the two lines before must match it, as a traceback's line of code may.
  std::shared_ptr<const RE2> after;
  Shows shows = Shows::hint;
  std::optional<Symptom> symptom;
  /// Likeliest first.
  std::vector<Cause> causes;
  std::string why;
  /// It also comes of an earlier failure, and after one proves nothing.
  bool may_follow = false;
  // These replace the cause's own.
  std::optional<std::string> confirm;
  std::optional<std::string> scenario;
};

struct CauseNotes {
  std::string confirm;
  /// An installed scenario that reproduces it.
  std::optional<std::string> scenario;
};

class Signatures {
 public:
  /// The rows of `files` go before the built-in ones. Throws ScenarioError.
  explicit Signatures(const std::vector<fs::path>& files = {});

  const std::vector<Signature>& rows() const { return rows_; }
  /// From the files' `causes`, or else from the table in advice.cpp.
  CauseNotes notes_on(Cause cause) const;
  /// Those that match, in the table's order.
  std::vector<const Signature*> matching(std::string_view line) const;

 private:
  std::vector<Signature> rows_;
  std::map<Cause, CauseNotes> notes_;
  RE2::Set set_;
};

/// The built-in table alone, read on first use.
const Signatures& built_in_signatures();

/// Logs hold any bytes.
RE2::Options pattern_options();

}  // namespace stressrig
