#include "probe/runtime.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace stressrig::probe {

Page* page = nullptr;
std::atomic<int> role{0};

namespace {

std::array<char, PATH_MAX> doorbell;

__attribute__((constructor)) void attach() {
  const KeepErrno keep;
  const char* path = getenv(kPageVariable);
  if (path == nullptr) return;
  const int fd = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC));
  if (fd < 0) return;
  void* mapped = lseek(fd, 0, SEEK_END) == sizeof(Page)
                     ? mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
  close(fd);
  if (mapped == MAP_FAILED || static_cast<Page*>(mapped)->version != kPageVersion) return;
  snprintf(doorbell.data(), doorbell.size(), "%s%s", path, kDoorbellSuffix);
  page = static_cast<Page*>(mapped);
}

}  // namespace

int64_t now_us() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1'000'000) + (now.tv_nsec / 1'000);
}

Report new_report(Report::Kind kind) {
  return {.kind = kind,
          .pid = getpid(),
          .role = role,
          .time_us = now_us(),
          .step = page->step,
          .epoch = page->epoch};
}

void ring_doorbell() {
  // Being a reader too means that a vanished agent cannot raise SIGPIPE in the job.
  const long fd = syscall(SYS_openat, AT_FDCWD, doorbell.data(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return;
  syscall(SYS_write, fd, "!", 1);
  syscall(SYS_close, fd);
}

bool count_hit(Hits& hits, int64_t max, const char* what) {
  int64_t before = hits.count.load();
  do {
    if (before >= max) return false;
  } while (!hits.count.compare_exchange_weak(before, before + 1));
  if (before == 0) {
    hits.first.assign(what);
    hits.first_us = now_us();
  }
  return true;
}

}  // namespace stressrig::probe
