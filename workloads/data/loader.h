#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workloads/data/dataset.h"
#include "workloads/data/loader_processes.h"
#include "workloads/data/shared_batch.h"

namespace stressrig::workload {

/// The trainer's source of batches. The batches depend only on the data set, not on the number of
/// workers or on the cache. Epochs do not restart the stream, so one pass over the data may span
/// several epochs.
class Loader {
 public:
  /// Serves the batches in [first, end). The constructor may fork.
  Loader(Dataset dataset, const DataOptions& options, int64_t first, int64_t end);

  /// Fills in the next batch: kFeatures values and one label for each sample.
  void next(std::span<float> features, std::span<int64_t> labels);

  void finish();

 private:
  void plan_cache();
  bool is_kept(int64_t item) const { return !kept_.empty() && kept_[static_cast<size_t>(item)]; }
  bool comes_from_file(int64_t position) {
    return position < cache_full_at_ || !is_kept(dataset_.item_at(position));
  }

  void start_processes();
  void read_sample(int64_t item, std::span<char> file) const;
  void read_batch(int64_t batch, std::string& files);
  void fetch_batch();
  void respawn(const LoaderLost& why);

  Dataset dataset_;
  DataOptions options_;
  int64_t batch_;
  int64_t end_;
  /// Whether each item is cached. The cache keeps the first samples of the first whole pass, as
  /// many as fit.
  std::vector<bool> kept_;
  std::vector<Decoded> cache_;
  int64_t cache_full_at_ = 0;
  bool turned_away_ = false;
  int respawns_ = 0;
  Decoded uncached_;
  std::string files_;
  std::optional<SharedBatches> shared_;
  std::optional<LoaderProcesses> processes_;
};

}  // namespace stressrig::workload
