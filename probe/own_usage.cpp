#include "probe/own_usage.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

int64_t number_after(const char* text, const char* key) {
  const char* found = strstr(text, key);
  return found == nullptr ? 0 : strtoll(found + strlen(key), nullptr, 10);
}

int64_t count_descriptors() {
  struct stat folder{};
  if (stat("/proc/self/fd", &folder) == 0 && folder.st_size > 0) return folder.st_size;
  // Before Linux 6.2 the folder must be listed. ".", ".." and the listing's own fd do not count.
  const long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  constexpr size_t kEntrySizeOffset = 16;
  int64_t count = -3;
  std::array<char, 4096> entries;
  for (long size = 0; (size = syscall(SYS_getdents64, fd, entries.data(), entries.size())) > 0;) {
    uint16_t entry_size = 0;
    for (long at = 0; at < size; at += entry_size, ++count) {
      memcpy(&entry_size, entries.data() + at + kEntrySizeOffset, sizeof entry_size);
    }
  }
  syscall(SYS_close, fd);
  return count;
}

}  // namespace

void report_own_usage(Report::Kind place) {
  const KeepErrno keep;
  const long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return;
  std::array<char, 8192> status{};
  const long size = syscall(SYS_read, fd, status.data(), status.size() - 1);
  syscall(SYS_close, fd);
  if (size <= 0) return;
  Report report = new_report(place);
  report.memory_bytes = number_after(status.data(), "\nRssAnon:") * 1024;
  report.address_space_bytes = number_after(status.data(), "\nVmSize:") * 1024;
  report.threads = number_after(status.data(), "\nThreads:");
  report.open_files = count_descriptors();
  send(report);
}

}  // namespace stressrig::probe
