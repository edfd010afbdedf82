#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/files.h"
#include "harness/commands/evaluate/baseline/baseline.h"
#include "harness/record/result_reader.h"

namespace stressrig {

/// Where that scenario's baseline is in `folder`.
fs::path baseline_file(const fs::path& folder, const std::string& scenario,
                       const std::map<std::string, std::string>& variant);

/// Nothing if there is no such file. Throws InputError if it is no baseline, or of a newer format.
std::optional<Baseline> read_baseline(const fs::path& file);

/// The old file stays whole if the disk refuses.
void write_baseline(const fs::path& file, const Baseline& baseline);

/// Baselines and runs as baselines.
struct BaselineSet {
  /// By title. Of several runs of a scenario, the latest.
  std::map<std::string, Baseline> found;
  /// By title, why a scenario's latest run shows nothing.
  std::map<std::string, std::string> unjudged;

  bool empty() const { return found.empty() && unjudged.empty(); }
};

/// A baseline, a run, or a folder of either. Where it holds baselines itself, runs below it are
/// left out. What cannot be read goes to `reader`. Throws InputError if it holds nothing at all.
BaselineSet read_baseline_set(const fs::path& path, ResultReader& reader);

}  // namespace stressrig
