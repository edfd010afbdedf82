#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/files.h"
#include "core/observation.h"
#include "harness/record/result.h"
#include "injectors/fault_record.h"

namespace stressrig {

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

  /// Skips a torn last line, and observations in a later release's vocabulary.
  void read_observations(const std::function<void(const Observation&)>& take) const;
  void read_faults(const std::function<void(const FaultEntry&)>& take) const;

 private:
  fs::path dir_;
  Summary summary_;
};

/// The runs in or below a folder. A run's twins are part of it.
std::vector<fs::path> runs_below(const fs::path& path);

/// The runs at or below each path, each once. Throws InputError for a path that has none.
std::vector<fs::path> find_runs(const std::vector<std::string>& paths);

}  // namespace stressrig
