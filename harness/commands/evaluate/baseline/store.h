#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/files.h"
#include "harness/commands/evaluate/baseline/baseline.h"
#include "harness/record/result_reader.h"

namespace stressrig {

/// The path of a scenario's baseline in `folder`.
fs::path baseline_file(const fs::path& folder, const std::string& scenario,
                       const std::map<std::string, std::string>& variant);

/// Returns nullopt if the file does not exist. Throws InputError if the file is not a baseline, or
/// has a newer format.
std::optional<Baseline> read_baseline(const fs::path& file);

/// If the write fails, the old file is left intact.
void write_baseline(const fs::path& file, const Baseline& baseline);

/// Stored baselines, or runs converted to baselines.
struct BaselineSet {
  /// Keyed by title. If a scenario has several runs, the latest is used.
  std::map<std::string, Baseline> found;
  /// Keyed by title: the reason why a scenario's latest run cannot be compared.
  std::map<std::string, std::string> unjudged;

  bool empty() const { return found.empty() && unjudged.empty(); }
};

/// `path` is a baseline, a run, or a folder of either. If a folder directly contains baselines, the
/// runs below it are ignored. Unreadable entries are recorded in `reader`. Throws InputError if the
/// folder has neither baselines nor runs.
BaselineSet read_baseline_set(const fs::path& path, ResultReader& reader);

}  // namespace stressrig
