// With no fault armed, a hook costs two reads of a coarse clock and a few comparisons.

#include <sys/uio.h>

#include <algorithm>
#include <cstdio>

#include "probe/failed_calls.h"
#include "probe/file_faults.h"
#include "probe/storage_clock.h"
#include "probe/terminal.h"

namespace stressrig::probe {
namespace {

Next<ssize_t(int, void*, size_t)> next_read("read");
Next<ssize_t(int, void*, size_t, size_t)> next_read_chk("__read_chk");
Next<ssize_t(int, void*, size_t, off_t)> next_pread("pread");
Next<ssize_t(int, void*, size_t, off64_t)> next_pread64("pread64");
Next<ssize_t(int, void*, size_t, off_t, size_t)> next_pread_chk("__pread_chk");
Next<ssize_t(int, void*, size_t, off64_t, size_t)> next_pread64_chk("__pread64_chk");
Next<ssize_t(int, const iovec*, int)> next_readv("readv");
Next<ssize_t(int, const iovec*, int, off_t)> next_preadv("preadv");
Next<ssize_t(int, const iovec*, int, off64_t)> next_preadv64("preadv64");
Next<size_t(void*, size_t, size_t, FILE*)> next_fread("fread");
Next<size_t(void*, size_t, size_t, size_t, FILE*)> next_fread_chk("__fread_chk");

__attribute__((constructor)) void look_up_all() {
  look_up(next_read, next_read_chk, next_pread, next_pread64, next_pread_chk, next_pread64_chk,
          next_readv, next_preadv, next_preadv64, next_fread, next_fread_chk);
}

/// `real` makes the call. Corruption applies only to `target`, the call's first buffer.
template <class Real>
ssize_t read_with_faults(int fd, iovec target, Real real) {
  const ReadFault fault = read_fault(fd);
  if (fault.kind == ReadFault::Kind::end_of_file) return 0;
  if (fault.kind == ReadFault::Kind::error) {
    errno = fault.error;
    return -1;
  }
  const ssize_t count = real();
  if (fault.kind == ReadFault::Kind::none || count <= 0) return count;
  const size_t landed = std::min(static_cast<size_t>(count), target.iov_len);
  const size_t kept = damage(fault, fd, target.iov_base, landed);
  return kept < landed ? static_cast<ssize_t>(kept) : count;
}

template <class Real>
ssize_t hooked_read(int fd, iovec target, Real real) {
  if (fd <= STDERR_FILENO) read_from_real_terminal(fd);
  const StorageClock clock;
  const ssize_t count = file_faults_armed() ? read_with_faults(fd, target, real) : real();
  clock.stop(fd);
  if (count < 0) [[unlikely]] {
    report_failed_call("read", fd, nullptr);
  }
  return count;
}

iovec first_of(const iovec* buffers, int count) {
  return count > 0 ? buffers[0] : iovec{};
}

/// `real` reads up to `count` items of `size` bytes from `file`, and returns how many it got.
template <class Real>
size_t hooked_fread(void* data, size_t size, size_t count, FILE* file, Real real) {
  if (size == 0 || count == 0) return real();
  const int fd = [&] {
    const KeepErrno keep;
    return fileno_unlocked(file);
  }();
  size_t items = 0;
  const ssize_t bytes = hooked_read(fd, {data, size * count}, [&] {
    items = real();
    return items < count && ferror(file) != 0 ? -1 : static_cast<ssize_t>(items * size);
  });
  if (bytes < 0) {
    file->_flags |= _IO_ERR_SEEN;
    return items;
  }
  items = static_cast<size_t>(bytes) / size;
  if (items < count) file->_flags |= _IO_EOF_SEEN;
  return items;
}

}  // namespace

STRESSRIG_EXPORT ssize_t read(int fd, void* data, size_t size) {
  return hooked_read(fd, {data, size}, [&] { return next_read.get()(fd, data, size); });
}

STRESSRIG_EXPORT ssize_t __read_chk(int fd, void* data, size_t size, size_t room) {
  return hooked_read(fd, {data, size}, [&] { return next_read_chk.get()(fd, data, size, room); });
}

STRESSRIG_EXPORT ssize_t pread(int fd, void* data, size_t size, off_t at) {
  return hooked_read(fd, {data, size}, [&] { return next_pread.get()(fd, data, size, at); });
}

STRESSRIG_EXPORT ssize_t pread64(int fd, void* data, size_t size, off64_t at) {
  return hooked_read(fd, {data, size}, [&] { return next_pread64.get()(fd, data, size, at); });
}

STRESSRIG_EXPORT ssize_t __pread_chk(int fd, void* data, size_t size, off_t at, size_t room) {
  return hooked_read(fd, {data, size},
                     [&] { return next_pread_chk.get()(fd, data, size, at, room); });
}

STRESSRIG_EXPORT ssize_t __pread64_chk(int fd, void* data, size_t size, off64_t at, size_t room) {
  return hooked_read(fd, {data, size},
                     [&] { return next_pread64_chk.get()(fd, data, size, at, room); });
}

STRESSRIG_EXPORT ssize_t readv(int fd, const iovec* buffers, int count) {
  return hooked_read(fd, first_of(buffers, count),
                     [&] { return next_readv.get()(fd, buffers, count); });
}

STRESSRIG_EXPORT ssize_t preadv(int fd, const iovec* buffers, int count, off_t at) {
  return hooked_read(fd, first_of(buffers, count),
                     [&] { return next_preadv.get()(fd, buffers, count, at); });
}

STRESSRIG_EXPORT ssize_t preadv64(int fd, const iovec* buffers, int count, off64_t at) {
  return hooked_read(fd, first_of(buffers, count),
                     [&] { return next_preadv64.get()(fd, buffers, count, at); });
}

STRESSRIG_EXPORT size_t fread(void* data, size_t size, size_t count, FILE* file) {
  return hooked_fread(data, size, count, file,
                      [&] { return next_fread.get()(data, size, count, file); });
}

STRESSRIG_EXPORT size_t __fread_chk(void* data, size_t room, size_t size, size_t count,
                                    FILE* file) {
  return hooked_fread(data, size, count, file,
                      [&] { return next_fread_chk.get()(data, room, size, count, file); });
}

}  // namespace stressrig::probe
