#include "probe/runtime.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace stressrig::probe {

NodePage* node = nullptr;
PagePointer page{};
std::atomic<int> own_rank{kNoRank};
int own_local_rank = kNoRank;
std::atomic<int> role{0};

namespace {

using Path = std::array<char, PATH_MAX>;

std::array<char, PATH_MAX - 32> folder;
Path doorbell;

int open_raw(const Path& path, int flags) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path.data(), flags | O_CLOEXEC, 0600));
}

/// Closes `fd`.
template <class T>
T* map(int fd) {
  void* mapped = lseek(fd, 0, SEEK_END) == sizeof(T)
                     ? mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
  close(fd);
  return mapped == MAP_FAILED ? nullptr : static_cast<T*>(mapped);
}

/// Preallocates the page, because touching a hole on a full file system would raise SIGBUS in the
/// job. `accesses` stays sparse: only file faults use it, and an agent that arms those has already
/// created the page.
bool preallocate(int fd) {
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  return file_size.rlim_cur >= sizeof(Page) &&
         posix_fallocate(fd, 0, offsetof(Page, accesses)) == 0 && ftruncate(fd, sizeof(Page)) == 0;
}

}  // namespace

bool attach_to_node() {
  const char* given = getenv(kFolderVariable);
  if (given == nullptr) return false;
  snprintf(folder.data(), folder.size(), "%s", given);
  snprintf(doorbell.data(), doorbell.size(), "%s/%s", folder.data(), kDoorbellFile);
  Path path;
  snprintf(path.data(), path.size(), "%s/%s", folder.data(), kNodePageFile);
  const int fd = open_raw(path, O_RDWR);
  NodePage* mapped = fd < 0 ? nullptr : map<NodePage>(fd);
  if (mapped == nullptr || mapped->version != kPageVersion) return false;
  struct stat pids{};
  if (stat("/proc/self/ns/pid", &pids) == 0 && pids.st_ino != mapped->pid_namespace) return false;
  node = mapped;
  return true;
}

int open_own_file(const char* prefix, int rank, int flags) {
  Path path;
  snprintf(path.data(), path.size(), "%s/%s%d", folder.data(), prefix, rank);
  return open_raw(path, flags);
}

bool is_own_file(const char* path) {
  return strncmp(path, folder.data(), strlen(folder.data())) == 0;
}

Page* map_rank_page(int rank) {
  int fd = open_own_file(kRankPagePrefix, rank, O_RDWR | O_CREAT);
  if (fd >= 0 && lseek(fd, 0, SEEK_END) != sizeof(Page) && !preallocate(fd)) {
    close(fd);
    fd = -1;
  }
  Page* mapped = fd < 0 ? nullptr : map<Page>(fd);
  if (mapped == nullptr) report_error("cannot map the rank's page, so its steps are not seen");
  return mapped;
}

Report new_report(Report::Kind kind) {
  return {.kind = kind,
          .pid = getpid(),
          .rank = own_rank,
          .local_rank = own_local_rank,
          .role = role,
          .time_us = now_us(),
          .step = page != nullptr ? page->step.load() : 0,
          .epoch = page != nullptr ? page->epoch.load() : 0};
}

void send(const Report& report) {
  (page != nullptr ? page->ring : node->ring).push(report);
}

void send_note(const char* key, const char* value) {
  if (node == nullptr) return;
  Report report = new_report(Report::Kind::note);
  report.name.assign(key);
  report.text.assign(value);
  send(report);
}

void report_error(const char* what) {
  constexpr int kMaxDescribed = 8;
  static std::atomic<int64_t> count{0};
  if (node == nullptr) return;
  ++node->hook_errors;
  if (++count <= kMaxDescribed) send_note("hook_error", what);
}

uint64_t announce(const Report& report) {
  const KeepErrno keep;
  const uint64_t number = node->ring.push(report);
  ring_doorbell();
  return number;
}

void ring_doorbell() {
  // The FIFO is opened for reading too, so that a dead agent cannot cause SIGPIPE in the job.
  const int fd = open_raw(doorbell, O_RDWR | O_NONBLOCK);
  if (fd < 0) return;
  syscall(SYS_write, fd, "!", 1);
  syscall(SYS_close, fd);
}

void sleep_for_us(int64_t microseconds) {
  const KeepErrno keep;
  timespec left{.tv_sec = microseconds / 1'000'000, .tv_nsec = microseconds % 1'000'000 * 1'000};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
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
