#include "injectors/signal_fault.h"

#include <fmt/format.h>

#include <csignal>

#include "core/error.h"

namespace stressrig {

SignalFault::SignalFault(const Injection& injection, Signal signal)
    : target_(injection.target),
      victim_(&target_->process(injection.plan->process)),
      stops_(injection.site.stops),
      signal_(signal),
      sent_(fmt::format("sent {} to pid {}", signal_name(signal_), victim_->pid())) {
  if (victim_->ignores(signal_)) {
    throw Error("pid {} ignores {}", victim_->pid(), signal_name(signal_));
  }
  handled_ = victim_->handles(signal_);
  if (!victim_->send_signal(signal_.number)) throw_errno("cannot signal pid {}", victim_->pid());
  if (signal_.number == SIGSTOP) ++(*stops_)[victim_->pid()];
}

SignalFault::~SignalFault() {
  if (signal_.number == SIGSTOP && --(*stops_)[victim_->pid()] == 0) victim_->send_signal(SIGCONT);
}

Effect SignalFault::poll() {
  if (stopped_) return {.evidence = sent_ + ", which stopped"};
  if (const auto end = target_->end_of(victim_->pid())) {
    if (!handled_ && signal_.number != SIGSTOP && end->signal != signal_) {
      throw Error("{}, but it {} first", sent_, end->describe());
    }
    return {.evidence = fmt::format("{}, which then {}", sent_, end->describe())};
  }
  if (handled_) return {.evidence = sent_ + ", which has a handler for it"};
  stopped_ = victim_->stat().value_or(ProcessStat{}).state == 'T';
  return stopped_ ? poll() : Effect{.pending = true};
}

}  // namespace stressrig
