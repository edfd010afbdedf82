#include "harness/observe/process_access.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "core/files.h"

namespace stressrig {

Fd ProcessAccess::open_memory(pid_t pid) const {
  return Fd(open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string ProcessAccess::read_syscall(pid_t pid, pid_t thread) const {
  return try_read_file(fmt::format("/proc/{}/task/{}/syscall", pid, thread)).value_or("");
}

}  // namespace stressrig
