#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/files.h"

namespace stressrig::workload {

struct CheckpointOptions {
  /// The interval in steps. 0 means never.
  int64_t every = 0;
  bool naive = false;
  bool on_signal = false;

  bool in_use() const { return every > 0 || on_signal; }
};

struct Checkpoint {
  int64_t step = 0;
  std::string state;
};

/// One rank's checkpoints. Each rank has its own, so ranks need no common file system.
///
/// A checkpoint is written to a temporary file and renamed when complete. There is no fsync: the
/// checksum detects a file torn by a power cut. Naive mode overwrites one file and does not verify
/// the checksum.
class Checkpoints {
 public:
  /// `job` is a hash of all settings that affect training.
  Checkpoints(fs::path folder, bool naive, uint64_t job);

  bool any() const { return !files().empty(); }

  void save(const Checkpoint& checkpoint) const;

  /// A collective that returns the minimum of its argument over all ranks.
  using Lowest = std::function<int64_t(int64_t)>;

  /// Returns the latest checkpoint that is intact on every rank, if any, and removes later ones. A
  /// damaged checkpoint is skipped with a warning. In naive mode it throws instead.
  std::optional<Checkpoint> load(const Lowest& lowest) const;

 private:
  /// Latest first.
  std::vector<fs::path> files() const;
  fs::path path_of(int64_t step) const;
  Checkpoint read(const fs::path& path) const;
  Checkpoint latest_until(int64_t step) const;

  fs::path folder_;
  bool naive_;
  uint64_t job_;
};

}  // namespace stressrig::workload
