#include "harness/cluster/agent/reaper.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/error.h"
#include "core/process.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

void signal_descendants(int signal) {
  for (const pid_t pid : descendants_of(getpid())) {
    const auto process = Process::find(pid);
    if (process && process->descends_from(getpid())) process->send_signal(signal);
  }
}

}  // namespace

void tidy_after(pid_t pid) {
  unlink(fmt::format("/dev/shm/__KMP_REGISTERED_LIB_{}_{}", pid, getuid()).c_str());
}

void become_subreaper() {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("cannot become a subreaper");
}

bool reap(const OnReaped& on_reaped) {
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
    tidy_after(pid);
    on_reaped(pid, ExitStatus::from_wait(status));
  }
  return pid == 0;
}

void end_descendants(const OnReaped& on_reaped) {
  // The wait is bounded because a process may be stuck in the kernel. It dies when it returns.
  const Duration deadline = monotonic_now() + 10s;
  while (reap(on_reaped) && monotonic_now() < deadline) {
    // Stop all processes first, so that they cannot fork or log errors about each other's death.
    signal_descendants(SIGSTOP);
    signal_descendants(SIGKILL);
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace stressrig
