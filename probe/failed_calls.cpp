#include "probe/failed_calls.h"

#include <fcntl.h>

#include "probe/file_faults.h"
#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

bool worth_reporting(int error) {
  switch (error) {
    case EIO:
    case ESTALE:
    case EREMOTEIO:
    case ETIMEDOUT:
    case ENOTCONN:
    case ESHUTDOWN:
    case ENOSPC:
    case EDQUOT:
    case EMFILE:
    case ENFILE:
    case ENOMEM: return true;
    default: return false;
  }
}

void append(PathBuffer& path, const char* text) {
  strncat(path.data(), text, path.size() - strlen(path.data()) - 1);
}

}  // namespace

void report_failed_call(const char* call, int fd, const char* path) {
  if (node == nullptr || !worth_reporting(errno)) return;
  const KeepErrno keep;
  const int error = errno;
  PathBuffer full{};
  if (path == nullptr || path[0] != '/') {
    if (fd != AT_FDCWD) {
      path_of(fd, full);
    } else if (getcwd(full.data(), full.size()) == nullptr) {
      full[0] = 0;
    }
    if (path != nullptr) append(full, "/");
  }
  if (path != nullptr) append(full, path);
  Report report = new_report(Report::Kind::failed_call);
  report.code = error;
  report.name.assign(call);
  report.text.assign(full.data());
  send(report);
}

}  // namespace stressrig::probe
