#include "harness/commands/watch/job_ender.h"

#include <csignal>

namespace stressrig {
namespace {

/// A hung rank cannot save a checkpoint with its peers, so this only lets launchers tidy up.
constexpr Duration kGracePeriod = std::chrono::seconds(10);

}  // namespace

void JobEnder::send(int signal) const {
  for (const JobProcess& member : table_->members()) {
    if (!member.end && member.process) member.process->send_signal(signal);
  }
}

void JobEnder::begin(Duration delay) {
  terminate_at_ = monotonic_now() + delay;
  kill_at_ = monotonic_now() + delay + kGracePeriod;
  table_->mark_ended_by_harness();
}

void JobEnder::advance() {
  if (terminate_at_ && monotonic_now() >= *terminate_at_) {
    terminate_at_.reset();
    send(SIGTERM);
    send(SIGCONT);
  }
  if (kill_at_ && monotonic_now() >= *kill_at_) finish();
}

void JobEnder::finish() {
  if (!kill_at_) return;
  table_->mark_ended_by_harness();
  send(SIGKILL);
}

}  // namespace stressrig
