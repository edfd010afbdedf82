#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/files.h"

namespace stressrig::workload {

struct CheckpointOptions {
  /// In steps; 0 is never.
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
/// A checkpoint is written beside the others and renamed when it is whole. It is not synced: what a
/// power cut tears, the checksum finds. The naive kind overwrites one file and checks no checksum.
class Checkpoints {
 public:
  /// `job` is a hash of all that decides the course of training.
  Checkpoints(fs::path folder, bool naive, uint64_t job);

  bool any() const { return !files().empty(); }

  void save(const Checkpoint& checkpoint) const;

  /// The lowest of the numbers that the ranks give.
  using Lowest = std::function<int64_t(int64_t)>;

  /// The latest that is sound on every rank, if there is one. It removes those that are later. A
  /// damaged one is passed over with a warning; the naive kind throws.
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
