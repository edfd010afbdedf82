#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/files.h"
#include "harness/model/detector_settings.h"
#include "harness/model/fault_record.h"
#include "harness/model/observation.h"
#include "harness/model/observation_journal.h"
#include "harness/model/result.h"

namespace stressrig {

/// How much of a journal was there.
struct JournalExtent {
  /// Whole lines, including those in a later release's vocabulary.
  int64_t lines = 0;
  /// A part of a line follows them.
  bool torn = false;
};

/// A run's folder, finished or not.
class StoredRun {
 public:
  /// Takes the folder or a file in it. Throws InputError if that is no run, or of a newer format.
  explicit StoredRun(const fs::path& path);

  const fs::path& dir() const { return dir_; }
  fs::path plan_file() const;

  /// The part of result.json that every release can read, whatever words later ones add.
  struct Summary {
    int format = 0;
    std::map<std::string, std::string> variant;
    std::optional<std::string> fingerprint;
    std::optional<std::string> fingerprint_text;

    static void fields(auto& self, auto& field) {
      field("format", self.format);
      field("variant", self.variant);
      field("fingerprint", self.fingerprint);
      field("fingerprint_text", self.fingerprint_text);
    }
  };
  const Summary& summary() const { return summary_; }

  /// Nothing if the run was not finished, or if a later release's words are in its result.
  std::optional<RunResult> result() const;

  /// Whatever its state. Throws InputError where `result` would give nothing for its words.
  RunResult result_so_far() const;

  /// Those that the run had, for replaying its journal. Throws InputError if its plan is damaged.
  DetectorSettings detector_settings() const;

  /// Its observations with those settings, for `replay`.
  ObservationJournal journal() const;

  /// Skips a torn last line, and observations in a later release's vocabulary.
  JournalExtent read_observations(const ObservationHandler& take) const;
  JournalExtent read_faults(const std::function<void(const FaultEntry&)>& take) const;

 private:
  fs::path dir_;
  Summary summary_;
};

}  // namespace stressrig
