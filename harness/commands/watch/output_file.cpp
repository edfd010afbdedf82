#include "harness/commands/watch/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/files.h"
#include "core/process.h"

namespace stressrig {
namespace {

/// Only this much of the end of a backlog is read, because the error that matters comes last.
constexpr int64_t kMaxFileBacklog = int64_t{8} << 20;

}  // namespace

std::optional<OutputFile> OutputFile::follow(std::vector<int> numbers) {
  struct stat status{};
  if (fstat(numbers[0], &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  Fd file(open(fmt::format("/proc/self/fd/{}", numbers[0]).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  return OutputFile(std::move(numbers), std::move(file), status.st_size);
}

bool OutputFile::is_shared(pid_t own_parent) {
  const Duration now = monotonic_now();
  if (shared_ || now < next_search_) return shared_;
  next_search_ = now + (now - opened_at_);
  const auto is_other_watch = [&](pid_t pid) {
    const fs::path folder = fmt::format("/proc/{}", pid);
    // Do not stat other programs' files, since one may be on a hung mount.
    if (pid == own_parent || try_read_file(folder / "comm") != "stressrig\n") return false;
    std::error_code ignored;
    return std::ranges::any_of(numbers_, [&](int number) {
      return fs::equivalent(folder / "fd" / std::to_string(number),
                            fmt::format("/proc/self/fd/{}", file_.get()), ignored);
    });
  };
  const auto is_own = [&](pid_t pid) {
    const auto process = Process::find(pid);
    return !process || process->descends_from(own_parent);
  };
  shared_ = std::ranges::any_of(all_pids(),
                                [&](pid_t pid) { return is_other_watch(pid) && !is_own(pid); });
  return shared_;
}

OutputFile::Addition OutputFile::read_new() {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) return {};
  // The file was truncated, for example by `echo >/dev/stdout` or logrotate.
  if (status.st_size < position_) position_ = 0;
  Addition added{.lost = std::max<int64_t>(status.st_size - position_ - kMaxFileBacklog, 0)};
  position_ += added.lost;
  if (position_ == status.st_size) return added;
  added.bytes.resize(static_cast<size_t>(status.st_size - position_));
  const ssize_t count = pread(file_.get(), added.bytes.data(), added.bytes.size(), position_);
  added.bytes.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  position_ += std::ssize(added.bytes);
  for (const std::string& text : std::exchange(own_texts_, {})) {
    if (const size_t at = added.bytes.find(text); at != std::string::npos) {
      added.bytes.erase(at, text.size());
    }
  }
  return added;
}

}  // namespace stressrig
