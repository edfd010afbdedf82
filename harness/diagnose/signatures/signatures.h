#pragma once

// The table of known error messages, shared by the detectors and `explain`. Its rows are in
// signatures.yaml, and docs/explain.md describes the format.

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

/// What a matching line indicates.
/// `proof`: the cause.
/// `hint`: likely causes.
/// `consequence`: another process failed first.
/// `cleanup`: a launcher is killing the remaining ranks.
/// `context`: a fact that helps to interpret other lines.
/// `nothing`: the line is harmless, although it looks like an error.
STRESSRIG_NAMED_ENUM(Shows, proof, hint, consequence, cleanup, context, nothing)

struct Signature {
  std::shared_ptr<const RE2> pattern;
  /// If set, one of the previous two lines must match it, for example a source line in a traceback.
  std::shared_ptr<const RE2> after;
  Shows shows = Shows::hint;
  std::optional<Symptom> symptom;
  /// Likeliest first.
  std::vector<Cause> causes;
  std::string why;
  /// The message can also result from an earlier failure, and proves nothing if it follows one.
  bool may_follow = false;
  // These override the cause's CauseNotes.
  std::optional<std::string> confirm;
  std::optional<std::string> scenario;
};

struct CauseNotes {
  std::string confirm;
  /// An installed scenario that reproduces the cause.
  std::optional<std::string> scenario;
};

class Signatures {
 public:
  /// The rows of `files` go before the built-in ones. Throws YamlError.
  explicit Signatures(const std::vector<fs::path>& files = {});

  const std::vector<Signature>& rows() const { return rows_; }
  /// From the files' `causes`, or else from the table in advice.cpp.
  CauseNotes notes_on(Cause cause) const;
  /// The signatures that match `line`, in the table's order.
  std::vector<const Signature*> matching(std::string_view line) const;

 private:
  std::vector<Signature> rows_;
  std::map<Cause, CauseNotes> notes_;
  RE2::Set set_;
};

/// The built-in table alone, read on first use.
const Signatures& built_in_signatures();

/// Options that match bytes (Latin-1), because logs need not be valid UTF-8.
RE2::Options pattern_options();

}  // namespace stressrig
