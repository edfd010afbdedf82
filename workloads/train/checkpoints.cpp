#include "workloads/train/checkpoints.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/hash.h"

namespace stressrig::workload {
namespace {

/// Keep three, because a peer may be one checkpoint behind and its latest may be damaged.
constexpr size_t kKept = 3;
constexpr const char* kExtension = ".ckpt";

/// The header of each checkpoint file. The checksum covers all bytes after the checksum field.
struct Header {
  uint64_t checksum;
  uint64_t job;
  int64_t step;
  uint64_t state_size;
};

class Damaged : public Error {
 public:
  Damaged(const fs::path& path, const std::string& how)
      : Error("the checkpoint {} is damaged: {}", path.string(), how) {}
};

uint64_t checksum_of(std::string_view file) {
  return stable_hash(file.substr(sizeof(uint64_t)));
}

}  // namespace

Checkpoints::Checkpoints(fs::path folder, bool naive, uint64_t job)
    : folder_(std::move(folder)), naive_(naive), job_(job) {}

fs::path Checkpoints::path_of(int64_t step) const {
  return folder_ / ((naive_ ? "latest" : fmt::format("step-{:010}", step)) + kExtension);
}

std::vector<fs::path> Checkpoints::files() const {
  std::vector<fs::path> found = list_folder(folder_);
  std::erase_if(found, [](const fs::path& path) { return path.extension() != kExtension; });
  std::ranges::reverse(found);
  return found;
}

void Checkpoints::save(const Checkpoint& checkpoint) const {
  Header header{0, job_, checkpoint.step, checkpoint.state.size()};
  std::string file =
      std::string(reinterpret_cast<const char*>(&header), sizeof header) + checkpoint.state;
  header.checksum = checksum_of(file);
  std::memcpy(file.data(), &header, sizeof header);

  fs::create_directories(folder_);
  const fs::path path = path_of(checkpoint.step);
  if (naive_) {
    const Fd fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    if (!write_all(fd.get(), file)) throw_errno("cannot write {}", path.string());
    return;
  }
  replace_file(path, file);
  const std::vector<fs::path> all = files();
  for (size_t i = kKept; i < all.size(); ++i) fs::remove(all[i]);
}

Checkpoint Checkpoints::read(const fs::path& path) const {
  const auto file = try_read_file(path);
  if (!file) throw_errno("cannot read {}", path.string());
  Header header{};
  if (file->size() < sizeof header) {
    throw Damaged(path, fmt::format("it has only {} bytes", file->size()));
  }
  std::memcpy(&header, file->data(), sizeof header);
  if (file->size() - sizeof header != header.state_size) {
    throw Damaged(path, fmt::format("it has {} bytes of {}", file->size(),
                                    sizeof header + header.state_size));
  }
  if (!naive_ && header.checksum != checksum_of(*file)) {
    throw Damaged(path, "its checksum is wrong");
  }
  if (header.job != job_) {
    throw InputError(
        "{} is the checkpoint of a job with other settings; remove it, or use another --work-dir",
        path.string());
  }
  return {header.step, file->substr(sizeof header)};
}

Checkpoint Checkpoints::latest_until(int64_t step) const {
  for (const fs::path& path : files()) {
    if (path > path_of(step)) continue;
    try {
      if (Checkpoint found = read(path); found.step <= step) return found;
    } catch (const Damaged& error) {
      if (naive_) throw;
      write_all(STDERR_FILENO, fmt::format("warning: {}; going back further\n", error.what()));
    }
  }
  return {};
}

std::optional<Checkpoint> Checkpoints::load(const Lowest& lowest) const {
  Checkpoint own = latest_until(INT64_MAX);
  for (int64_t agreed = -1, step = lowest(own.step); step != agreed; step = lowest(own.step)) {
    agreed = step;
    if (own.step > step) own = latest_until(step);
  }
  for (const fs::path& path : list_folder(folder_)) {
    // Also remove temporary files that a killed process left behind.
    if (path.extension() != kExtension || path > path_of(own.step)) fs::remove(path);
  }
  return own.step > 0 ? std::optional(std::move(own)) : std::nullopt;
}

}  // namespace stressrig::workload
