// Once a parent has reaped its child, no other process can get the child's exit status. These hooks
// report the status to the agent, and work on any kernel.

#include <sys/resource.h>
#include <sys/wait.h>

#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

Next<pid_t(pid_t, int*, int, rusage*)> next_wait4("wait4");
Next<pid_t(pid_t, int*, int)> next_waitpid("waitpid");
Next<int(idtype_t, id_t, siginfo_t*, int)> next_waitid("waitid");

__attribute__((constructor)) void look_up_all() {
  look_up(next_wait4, next_waitpid, next_waitid);
}

void report_end(pid_t child, int status) {
  if (node == nullptr || (!WIFEXITED(status) && !WIFSIGNALED(status))) return;
  Report report = new_report(Report::Kind::child_ended);
  report.other = child;
  report.code = status;
  announce(report);
}

template <class Real>
pid_t hooked_wait(int* status_out, Real real) {
  int status = 0;
  const pid_t child = real(&status);
  if (child <= 0) return child;
  report_end(child, status);
  if (status_out != nullptr) *status_out = status;
  return child;
}

}  // namespace

STRESSRIG_EXPORT pid_t waitpid(pid_t pid, int* status, int options) {
  return hooked_wait(status, [&](int* into) { return next_waitpid.get()(pid, into, options); });
}

STRESSRIG_EXPORT pid_t wait(int* status) {
  return hooked_wait(status, [&](int* into) { return next_waitpid.get()(-1, into, 0); });
}

STRESSRIG_EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return hooked_wait(status, [&](int* into) { return next_wait4.get()(-1, into, options, usage); });
}

STRESSRIG_EXPORT pid_t wait4(pid_t pid, int* status, int options, rusage* usage) noexcept {
  return hooked_wait(status,
                     [&](int* into) { return next_wait4.get()(pid, into, options, usage); });
}

STRESSRIG_EXPORT int waitid(idtype_t type, id_t id, siginfo_t* info, int options) {
  const int result = next_waitid.get()(type, id, info, options);
  if (result != 0 || info == nullptr || info->si_pid == 0) return result;
  if (info->si_code == CLD_EXITED) {
    report_end(info->si_pid, W_EXITCODE(info->si_status, 0));
  } else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED) {
    report_end(info->si_pid, W_EXITCODE(0, info->si_status));
  }
  return result;
}

}  // namespace stressrig::probe
