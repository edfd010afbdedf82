#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/files.h"
#include "core/units.h"

namespace stressrig::workload {

inline constexpr int64_t kClasses = 10;
/// What a model sees of a sample: a 16 x 16 image, or 16 tokens of 16 values.
inline constexpr int64_t kSide = 16;
inline constexpr int64_t kFeatures = kSide * kSide;

struct DataOptions {
  int64_t samples = 640;
  Bytes sample_size = kKiB * 4;
  /// 0 means one float for each byte of the file.
  Bytes decoded_size;
  int64_t batch_size = 16;
  int workers = 2;
  bool cache = false;
  bool shared_memory = false;

  // Mitigations. 0 turns one off.
  Bytes cache_max;
  int read_retries = 0;
  Duration read_backoff{};
  int loader_respawns = 0;
};

/// A sample in memory. Decoding repeats the file's pixels until `values` is full.
struct Decoded {
  int64_t label = 0;
  std::vector<float> values;
};

/// One rank's share of a synthetic data set: a checksummed file for each sample, holding a noisy
/// picture of its class. Ranks own disjoint shares, so they need no common file system.
class Dataset {
 public:
  Dataset(const DataOptions& options, fs::path folder, uint64_t seed, int rank, int world_size);

  int64_t size() const { return size_; }
  size_t file_size() const { return file_size_; }
  Bytes decoded_size() const { return {static_cast<int64_t>(decoded_values_ * sizeof(float))}; }

  void write_files() const;

  /// The sample at `position` in the endless stream of shuffled passes over this share.
  int64_t item_at(int64_t position);

  /// Reads and verifies a sample's file. Throws if the file is unreadable or damaged.
  void read(int64_t item, std::span<char> file) const;

  void decode(std::span<const char> file, Decoded& into) const;

 private:
  int64_t sample_number(int64_t item) const { return (item * world_size_) + rank_; }
  fs::path path_of(int64_t item) const;

  fs::path folder_;
  uint64_t seed_;
  int rank_;
  int world_size_;
  int64_t size_;
  size_t file_size_;
  size_t decoded_values_;
  int64_t shuffled_pass_ = -1;
  std::vector<int64_t> order_;
};

/// Averages a decoded sample down to the kFeatures values that a model sees.
void pool_features(const Decoded& sample, std::span<float> features);

}  // namespace stressrig::workload
