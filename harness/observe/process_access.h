#pragma once

#include <sys/types.h>

#include <string>

#include "core/fd.h"

namespace stressrig {

/// The parts of /proc that need permission to trace the process. On a kernel with Yama, such as
/// Ubuntu's, only an ancestor has that. Nothing here stops or signals the process.
class ProcessAccess {
 public:
  ProcessAccess() = default;
  ProcessAccess(const ProcessAccess&) = delete;
  ProcessAccess& operator=(const ProcessAccess&) = delete;
  virtual ~ProcessAccess() = default;

  /// Opens /proc/PID/mem for reading. The result is empty, with `errno` set, on failure.
  virtual Fd open_memory(pid_t pid) const;
  /// The text of the thread's `syscall` file. Empty on failure.
  virtual std::string read_syscall(pid_t pid, pid_t thread) const;
};

}  // namespace stressrig
