#pragma once

#include "harness/record/stored_run.h"

namespace stressrig {

/// What a command needs of a run's journals.
enum class JournalUse : uint8_t {
  /// It shows or compares result.json, and takes details from them. They must reach the job's end.
  details,
  /// It works the result out again from them, so no line may be missing or torn.
  replay,
};

/// Throws InputError if a journal is damaged, or holds less than `result` says has happened.
/// A run that has no outcome was killed or is still going, and its journals may end anywhere.
void check_journals(const StoredRun& run, const RunResult& result, JournalUse use);

}  // namespace stressrig
