#include "workloads/data/loader.h"

namespace stressrig::workload {

Loader::Loader(Dataset dataset, const DataOptions& options, int64_t batches)
    : dataset_(std::move(dataset)),
      batch_size_(options.batch_size),
      cache_(options.cache ? static_cast<size_t>(dataset_.size()) : 0) {
  if (options.workers > 0) {
    if (options.shared_memory) shared_.emplace();
    processes_.emplace(options.workers, batches, [this](int64_t batch, std::string& files) {
      read_batch(batch, files);
      if (shared_) shared_->put(files);
    });
  }
}

void Loader::read_batch(int64_t batch, std::string& files) {
  files.clear();
  for (int64_t position = batch * batch_size_;
       position < (batch + 1) * batch_size_ && comes_from_file(position); ++position) {
    files.resize(files.size() + dataset_.file_size());
    dataset_.read(dataset_.item_at(position), std::span(files).last(dataset_.file_size()));
  }
}

void Loader::next(std::span<float> features, std::span<int64_t> labels) {
  if (processes_) {
    processes_->get(batch_, files_);
    if (shared_) SharedBatches::take(files_);
  } else {
    read_batch(batch_, files_);
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    const int64_t position = (batch_ * batch_size_) + static_cast<int64_t>(i);
    Decoded& sample =
        cache_.empty() ? uncached_ : cache_[static_cast<size_t>(dataset_.item_at(position))];
    if (comes_from_file(position)) {
      dataset_.decode(std::span(files_).subspan(i * dataset_.file_size(), dataset_.file_size()),
                      sample);
    }
    pool_features(sample, features.subspan(i * kFeatures, kFeatures));
    labels[i] = sample.label;
  }
  ++batch_;
}

void Loader::finish() {
  if (processes_) processes_->finish();
}

}  // namespace stressrig::workload
