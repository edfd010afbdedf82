#include "workloads/data/dataset.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "core/error.h"
#include "core/hash.h"

namespace stressrig::workload {
namespace {

/// The header of each sample file. The checksum covers all bytes after the checksum field.
struct SampleHeader {
  uint64_t checksum;
  int32_t number;
  int32_t label;
};

/// The C++ standard specifies this engine's output. It does not specify the output of distributions
/// or std::shuffle.
std::mt19937_64 engine_for(uint64_t seed, std::string_view purpose, int64_t number) {
  return std::mt19937_64(stable_hash(fmt::format("{} {}", purpose, number), seed));
}

uint64_t checksum_of_sample(std::span<const char> file) {
  return stable_hash({file.data() + sizeof(uint64_t), file.size() - sizeof(uint64_t)});
}

SampleHeader header_of(std::span<const char> file) {
  SampleHeader header{};
  std::memcpy(&header, file.data(), sizeof header);
  return header;
}

size_t whole_pictures(size_t values) {
  return std::max<size_t>(values / kFeatures, 1) * kFeatures;
}

}  // namespace

Dataset::Dataset(const DataOptions& options, fs::path folder, uint64_t seed, int rank,
                 int world_size)
    : folder_(std::move(folder)),
      seed_(seed),
      rank_(rank),
      world_size_(world_size),
      size_((options.samples - rank + world_size - 1) / world_size),
      file_size_(static_cast<size_t>(options.sample_size.count)),
      decoded_values_(
          whole_pictures(options.decoded_size.count > 0
                             ? static_cast<size_t>(options.decoded_size.count) / sizeof(float)
                             : file_size_)) {
  if (options.samples < world_size) {
    throw InputError("{} samples are too few for {} ranks", options.samples, world_size);
  }
  if (file_size_ < sizeof(SampleHeader) + kFeatures) {
    throw InputError("a sample needs at least {} bytes", sizeof(SampleHeader) + kFeatures);
  }
}

fs::path Dataset::path_of(int64_t item) const {
  return folder_ / fmt::format("sample-{:06}.bin", sample_number(item));
}

void Dataset::write_files() const {
  // Each pixel is the class's brightness at that position (0 to 127) plus noise (0 to 127).
  std::vector<std::vector<int>> pictures(kClasses, std::vector<int>(kFeatures));
  auto painter = engine_for(seed_, "classes", 0);
  for (auto& picture : pictures) {
    for (int& pixel : picture) pixel = static_cast<int>(painter() % 128);
  }
  fs::create_directories(folder_);
  std::vector<char> file(file_size_);
  for (int64_t item = 0; item < size_; ++item) {
    auto noise = engine_for(seed_, "sample", sample_number(item));
    const size_t label = noise() % kClasses;
    uint64_t bits = 0;
    for (size_t i = 0; i + sizeof(SampleHeader) < file.size(); ++i) {
      bits = i % 8 == 0 ? noise() : bits >> 8;
      file[sizeof(SampleHeader) + i] =
          static_cast<char>(pictures[label][i % kFeatures] + static_cast<int>(bits % 128));
    }
    SampleHeader header{0, static_cast<int32_t>(sample_number(item)), static_cast<int32_t>(label)};
    std::memcpy(file.data(), &header, sizeof header);
    header.checksum = checksum_of_sample(file);
    std::memcpy(file.data(), &header, sizeof header);
    const Fd fd = open_file(path_of(item), O_WRONLY | O_CREAT | O_TRUNC);
    if (!write_all(fd.get(), {file.data(), file.size()})) {
      throw_errno("cannot write {}", path_of(item).string());
    }
  }
}

int64_t Dataset::item_at(int64_t position) {
  if (const int64_t pass = position / size_; pass != shuffled_pass_) {
    order_.resize(static_cast<size_t>(size_));
    std::iota(order_.begin(), order_.end(), 0);
    auto engine = engine_for(seed_, "pass", (pass * world_size_) + rank_);
    for (size_t i = order_.size(); i > 1; --i) std::swap(order_[i - 1], order_[engine() % i]);
    shuffled_pass_ = pass;
  }
  return order_[static_cast<size_t>(position % size_)];
}

void Dataset::read(int64_t item, std::span<char> file) const {
  const std::string path = path_of(item);
  const Fd fd = open_file(path, O_RDONLY);
  for (size_t got = 0; got < file.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd.get(), &file[got], file.size() - got));
    if (count < 0) throw_errno("cannot read {}", path);
    if (count == 0) throw Error("truncated sample {}: {} of {} bytes", path, got, file.size());
    got += static_cast<size_t>(count);
  }
  const SampleHeader header = header_of(file);
  if (header.checksum != checksum_of_sample(file) || header.number != sample_number(item)) {
    throw Error("checksum mismatch in sample {}", path);
  }
}

void Dataset::decode(std::span<const char> file, Decoded& into) const {
  into.label = header_of(file).label;
  into.values.resize(decoded_values_);
  const std::span<const char> pixels =
      file.subspan(sizeof(SampleHeader), whole_pictures(file.size() - sizeof(SampleHeader)));
  for (size_t start = 0; start < decoded_values_; start += pixels.size()) {
    const size_t count = std::min(pixels.size(), decoded_values_ - start);
    for (size_t i = 0; i < count; ++i) {
      into.values[start + i] =
          (static_cast<float>(static_cast<uint8_t>(pixels[i])) - 127.0F) / 64.0F;
    }
  }
}

void pool_features(const Decoded& sample, std::span<float> features) {
  std::ranges::fill(features, 0.0F);
  const float share = static_cast<float>(kFeatures) / static_cast<float>(sample.values.size());
  for (size_t start = 0; start < sample.values.size(); start += kFeatures) {
    for (size_t i = 0; i < kFeatures; ++i) features[i] += sample.values[start + i] * share;
  }
}

}  // namespace stressrig::workload
