#include <algorithm>
#include <array>
#include <csignal>

#include "core/error.h"
#include "injectors/fault.h"

namespace stressrig {
namespace {

/// Whether `signal` is in a mask of /proc/PID/status.
bool in_mask(const std::string& status, const std::string& mask, Signal signal) {
  const size_t at = status.find("\n" + mask + ":");
  if (at == std::string::npos) return false;
  const uint64_t bits = std::strtoull(&status[at + mask.size() + 2], nullptr, 16);
  return ((bits >> (signal.number - 1)) & 1) != 0;
}

class Kill : public Fault {
 public:
  explicit Kill(const Injection& injection)
      : target_(injection.target),
        victim_(&target_->process(injection.plan->process)),
        signal_(parse_signal(injection.param("signal"))),
        sent_(fmt::format("sent {} to pid {}", signal_name(signal_), victim_->pid())) {
    const std::string status = victim_->read("status").value_or("");
    if (in_mask(status, "SigIgn", signal_)) {
      throw Error("pid {} ignores {}", victim_->pid(), signal_name(signal_));
    }
    handled_ = in_mask(status, "SigCgt", signal_);
    if (!victim_->send_signal(signal_.number)) throw_errno("cannot signal pid {}", victim_->pid());
  }

  Effect poll() override {
    if (const auto end = target_->end_of(victim_->pid())) {
      if (!handled_ && signal_.number != SIGSTOP && end->signal != signal_) {
        throw Error("{}, but it {} first", sent_, end->describe());
      }
      return {.evidence = fmt::format("{}, which then {}", sent_, end->describe())};
    }
    if (handled_) return {.evidence = sent_ + ", which has a handler for it"};
    if (victim_->stat().value_or(ProcessStat{}).state == 'T') {
      return {.evidence = sent_ + ", which stopped"};
    }
    return {.pending = true};
  }

 private:
  Target* target_;
  const Process* victim_;
  Signal signal_;
  std::string sent_;
  bool handled_ = false;
};

std::optional<Objection> check(const PlannedFault& fault) {
  // The stop signals of a terminal are discarded too, because a rank has no terminal.
  constexpr std::array kHarmless{SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU};
  const Signal signal = parse_signal(fault.params.at("signal"));
  if (std::ranges::find(kHarmless, signal.number) == kHarmless.end()) return std::nullopt;
  return Objection{"signal",
                   signal_name(signal) +
                       " neither ends nor stops a rank, which has no terminal; SIGSTOP stops one"};
}

}  // namespace

FaultKind kill_kind() {
  return {
      .name = "kill",
      .summary = "Sends a signal to the target.",
      .params = {{"signal", ParamType::signal, "The signal.", "SIGKILL"}},
      .roles = {Role::trainer, Role::loader_worker, Role::loader_manager, Role::launcher},
      .causes = {Cause::process_killed, Cause::hangup, Cause::process_crash},
      .check = check,
      .mechanism = [](const HostFeatures&, Role) { return Mechanism{"signal"}; },
      .inject = make_fault<Kill>,
  };
}

}  // namespace stressrig
