#include "workloads/data/loader.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "probe/stressrig_probe.h"

namespace stressrig::workload {

Loader::Loader(Dataset dataset, const DataOptions& options, int64_t first, int64_t end)
    : dataset_(std::move(dataset)), options_(options), batch_(first), end_(end) {
  if (options.cache) plan_cache();
  if (options.workers == 0) return;
  if (options.shared_memory) shared_.emplace();
  start_processes();
}

void Loader::plan_cache() {
  const int64_t size = dataset_.size();
  const int64_t room =
      options_.cache_max.count > 0
          ? std::min(options_.cache_max.count / dataset_.decoded_size().count, size)
          : size;
  const int64_t pass_start = ((batch_ * options_.batch_size) + size - 1) / size * size;
  cache_full_at_ = pass_start + room;
  cache_.resize(static_cast<size_t>(size));
  kept_.resize(static_cast<size_t>(size));
  for (int64_t position = pass_start; position < cache_full_at_; ++position) {
    kept_[static_cast<size_t>(dataset_.item_at(position))] = true;
  }
}

void Loader::start_processes() {
  processes_.emplace(options_.workers, batch_, end_, [this](int64_t batch, std::string& files) {
    read_batch(batch, files);
    if (shared_) shared_->put(files);
  });
}

void Loader::read_sample(int64_t item, std::span<char> file) const {
  for (int retries = 0;; ++retries) {
    try {
      return dataset_.read(item, file);
    } catch (const Error& error) {
      if (retries == options_.read_retries) throw;
      stressrig_mitigated("retry_reads",
                          fmt::format("tried again after: {}", error.what()).c_str());
      std::this_thread::sleep_for(options_.read_backoff * (1 << std::min(retries, 10)));
    }
  }
}

void Loader::read_batch(int64_t batch, std::string& files) {
  files.clear();
  for (int64_t position = batch * options_.batch_size; position < (batch + 1) * options_.batch_size;
       ++position) {
    if (!comes_from_file(position)) continue;
    files.resize(files.size() + dataset_.file_size());
    read_sample(dataset_.item_at(position), std::span(files).last(dataset_.file_size()));
  }
}

void Loader::fetch_batch() {
  while (processes_) {
    try {
      processes_->get(batch_, files_);
      if (shared_) SharedBatches::take(files_);
      return;
    } catch (const LoaderLost& why) {
      if (respawns_ == options_.loader_respawns) throw;
      respawn(why);
    }
  }
  read_batch(batch_, files_);
}

void Loader::respawn(const LoaderLost& why) {
  ++respawns_;
  if (processes_) processes_->abandon();
  stressrig_mitigated("respawn_loader",
                      fmt::format("started a new loader after: {}", why.what()).c_str());
  start_processes();
}

void Loader::next(std::span<float> features, std::span<int64_t> labels) {
  fetch_batch();
  std::span<const char> unread = files_;
  for (size_t i = 0; i < labels.size(); ++i) {
    const int64_t position = (batch_ * options_.batch_size) + static_cast<int64_t>(i);
    const int64_t item = dataset_.item_at(position);
    Decoded& sample = is_kept(item) ? cache_[static_cast<size_t>(item)] : uncached_;
    if (options_.cache && !is_kept(item) && !std::exchange(turned_away_, true)) {
      stressrig_mitigated(
          "bounded_cache",
          fmt::format("kept the cache to {}", rounded_text(options_.cache_max)).c_str());
    }
    if (comes_from_file(position)) {
      dataset_.decode(unread.first(dataset_.file_size()), sample);
      unread = unread.subspan(dataset_.file_size());
    }
    pool_features(sample, features.subspan(i * kFeatures, kFeatures));
    labels[i] = sample.label;
  }
  ++batch_;
}

void Loader::finish() {
  try {
    if (processes_) processes_->finish();
  } catch (const LoaderLost&) {
    if (respawns_ == options_.loader_respawns) throw;
    stressrig_mitigated("respawn_loader", "did without the loader, as no batch was left");
    if (processes_) processes_->abandon();
  }
}

}  // namespace stressrig::workload
