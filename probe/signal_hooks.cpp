// A launcher ends the survivors of a failure, and a loader ends its workers. These hooks tell such
// signals from those that come from outside the job.

#include <csignal>

#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

Next<int(pid_t, int)> next_kill("kill");
Next<int(pid_t, int)> next_killpg("killpg");

__attribute__((constructor)) void look_up_all() {
  look_up(next_kill, next_killpg);
}

/// Before the call, so that the report comes before its effect, also on this very process.
void report_signal(pid_t target, int signal) {
  if (node == nullptr || signal == 0) return;
  Report report = new_report(Report::Kind::signal_sent);
  report.other = target == 0 ? -getpgrp() : target;
  report.code = signal;
  node->ring.push(report);
}

}  // namespace

STRESSRIG_EXPORT int kill(pid_t target, int signal) noexcept {
  report_signal(target, signal);
  return next_kill.get()(target, signal);
}

STRESSRIG_EXPORT int killpg(pid_t group, int signal) noexcept {
  report_signal(-group, signal);
  return next_killpg.get()(group, signal);
}

}  // namespace stressrig::probe
