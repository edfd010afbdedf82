#include "injectors/node_fault.h"

#include <algorithm>
#include <csignal>

#include "core/error.h"

namespace stressrig {

NodeFault::NodeFault(const Injection& injection, Signal signal)
    : machine_(injection.site.machine),
      kills_(signal.number == SIGKILL),
      victims_(machine_->processes()) {
  if (victims_.empty()) throw Error("no process of the job is left on the node");
  machine_->set_muted(true);
  if (kills_ && injection.site.links != nullptr) {
    unplugged_.emplace(injection, PacketAction{.loss = 1});
  }
  // Stop all processes first, so that none can react to the death of another.
  for (const int number : {SIGSTOP, signal.number}) {
    for (const Process& victim : victims_) victim.send_signal(number);
  }
}

NodeFault::~NodeFault() {
  if (kills_) return;
  for (const Process& victim : victims_) victim.send_signal(SIGCONT);
  machine_->set_muted(false);
}

Effect NodeFault::poll() {
  done_ = done_ || std::ranges::all_of(victims_, [&](const Process& victim) {
            const auto stat = victim.stat();
            return !stat || stat->dying || (!kills_ && stat->state == 'T');
          });
  if (!done_) return {.pending = true};
  return {.evidence =
              fmt::format("{}{} all {} of the job's processes there, and silenced its monitor",
                          unplugged_ ? "unplugged the node, " : "", kills_ ? "killed" : "stopped",
                          victims_.size())};
}

}  // namespace stressrig
