#pragma once

#include "harness/record/stored_run.h"

namespace stressrig {

/// What a command needs of a run's journals.
enum class JournalUse : uint8_t {
  /// The command shows or compares result.json, and takes details from the journals. They must
  /// extend to the job's end.
  details,
  /// The command recomputes the result from the journals, so no line may be missing or truncated.
  replay,
};

/// Throws InputError if a journal is damaged, or lacks events that `result` lists. A run without an
/// outcome was killed or is still running, so its journals may end anywhere.
void check_journals(const StoredRun& run, const RunResult& result, JournalUse use);

}  // namespace stressrig
