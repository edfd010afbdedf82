#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workloads/data/dataset.h"
#include "workloads/data/loader_processes.h"
#include "workloads/data/shared_batch.h"

namespace stressrig::workload {

/// The trainer's source of batches. They depend on the data set alone, not on the number of
/// workers or on the cache. Epochs do not restart the stream: one pass may span several of them.
class Loader {
 public:
  /// May fork, so it must come before any thread.
  Loader(Dataset dataset, const DataOptions& options, int64_t batches);

  /// Fills in the next batch: kFeatures values and one label for each sample.
  void next(std::span<float> features, std::span<int64_t> labels);

  void finish();

 private:
  /// With a cache, only the first pass comes from files.
  bool comes_from_file(int64_t position) const {
    return cache_.empty() || position < dataset_.size();
  }
  void read_batch(int64_t batch, std::string& files);

  Dataset dataset_;
  int64_t batch_size_;
  int64_t batch_ = 0;
  std::vector<Decoded> cache_;
  Decoded uncached_;
  std::string files_;
  std::optional<SharedBatches> shared_;
  std::optional<LoaderProcesses> processes_;
};

}  // namespace stressrig::workload
