// Hooks on the calls that write to a file or allocate space in one.

#include <fcntl.h>
#include <sys/uio.h>

#include <cstdio>

#include "probe/failed_calls.h"
#include "probe/file_faults.h"
#include "probe/progress.h"

namespace stressrig::probe {
namespace {

Next<ssize_t(int, const void*, size_t)> next_write("write");
Next<ssize_t(int, const void*, size_t, off_t)> next_pwrite("pwrite");
Next<ssize_t(int, const void*, size_t, off64_t)> next_pwrite64("pwrite64");
Next<ssize_t(int, const iovec*, int)> next_writev("writev");
Next<ssize_t(int, const iovec*, int, off_t)> next_pwritev("pwritev");
Next<ssize_t(int, const iovec*, int, off64_t)> next_pwritev64("pwritev64");
Next<size_t(const void*, size_t, size_t, FILE*)> next_fwrite("fwrite");
Next<int(int, off_t, off_t)> next_posix_fallocate("posix_fallocate");
Next<int(int, off64_t, off64_t)> next_posix_fallocate64("posix_fallocate64");

__attribute__((constructor)) void look_up_all() {
  look_up(next_write, next_pwrite, next_pwrite64, next_writev, next_pwritev, next_pwritev64,
          next_fwrite, next_posix_fallocate, next_posix_fallocate64);
}

/// Excludes the standard streams, because the job's output may be redirected to a regular file.
bool is_gated_write(int fd) {
  return checkpoint_gate_armed() && fd > STDERR_FILENO && is_regular_file(fd);
}

template <class Real>
ssize_t hooked_write(int fd, Real real) {
  const int error = file_faults_armed() ? write_fault(fd) : 0;
  if (error != 0) errno = error;
  const ssize_t count = error != 0 ? -1 : real();
  if (count < 0) [[unlikely]] {
    report_failed_call("write", fd, nullptr);
  } else if (is_gated_write(fd)) {
    pass_checkpoint_gates();
  }
  return count;
}

/// posix_fallocate returns its error number, and does not change `errno`.
template <class Real>
int hooked_fallocate(int fd, Real real) {
  const KeepErrno keep;
  const ssize_t result = hooked_write(fd, [&] {
    errno = real();
    return errno == 0 ? 0 : -1;
  });
  return result == 0 ? 0 : errno;
}

}  // namespace

STRESSRIG_EXPORT ssize_t write(int fd, const void* data, size_t size) {
  const auto write_part = [&](size_t from, size_t to) {
    return hooked_write(
        fd, [&] { return next_write.get()(fd, static_cast<const char*>(data) + from, to - from); });
  };
  // Split the write, so that a checkpoint written in one call is also half written at the gate.
  if (size < 2 || !is_gated_write(fd)) return write_part(0, size);
  const ssize_t first = write_part(0, size / 2);
  if (first != static_cast<ssize_t>(size / 2)) return first;
  const ssize_t second = write_part(size / 2, size);
  return second < 0 ? first : first + second;
}

STRESSRIG_EXPORT ssize_t pwrite(int fd, const void* data, size_t size, off_t at) {
  return hooked_write(fd, [&] { return next_pwrite.get()(fd, data, size, at); });
}

STRESSRIG_EXPORT ssize_t pwrite64(int fd, const void* data, size_t size, off64_t at) {
  return hooked_write(fd, [&] { return next_pwrite64.get()(fd, data, size, at); });
}

STRESSRIG_EXPORT ssize_t writev(int fd, const iovec* buffers, int count) {
  return hooked_write(fd, [&] { return next_writev.get()(fd, buffers, count); });
}

STRESSRIG_EXPORT ssize_t pwritev(int fd, const iovec* buffers, int count, off_t at) {
  return hooked_write(fd, [&] { return next_pwritev.get()(fd, buffers, count, at); });
}

STRESSRIG_EXPORT ssize_t pwritev64(int fd, const iovec* buffers, int count, off64_t at) {
  return hooked_write(fd, [&] { return next_pwritev64.get()(fd, buffers, count, at); });
}

STRESSRIG_EXPORT size_t fwrite(const void* data, size_t size, size_t count, FILE* file) {
  if (size == 0 || count == 0) return next_fwrite.get()(data, size, count, file);
  const int fd = [&] {
    const KeepErrno keep;
    return fileno_unlocked(file);
  }();
  size_t items = 0;
  const ssize_t result = hooked_write(fd, [&] {
    items = next_fwrite.get()(data, size, count, file);
    return items < count ? -1 : 0;
  });
  if (result < 0) file->_flags |= _IO_ERR_SEEN;
  return items;
}

STRESSRIG_EXPORT int posix_fallocate(int fd, off_t at, off_t size) {
  return hooked_fallocate(fd, [&] { return next_posix_fallocate.get()(fd, at, size); });
}

STRESSRIG_EXPORT int posix_fallocate64(int fd, off64_t at, off64_t size) {
  return hooked_fallocate(fd, [&] { return next_posix_fallocate64.get()(fd, at, size); });
}

}  // namespace stressrig::probe
