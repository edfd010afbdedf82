#include <algorithm>
#include <array>
#include <csignal>

#include "injectors/signal_fault.h"

namespace stressrig {
namespace {

std::optional<Objection> check(const PlannedFault& fault) {
  // The stop signals of a terminal are discarded too, because a rank has no terminal.
  constexpr std::array kHarmless{SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU};
  const Signal signal = parse_signal(fault.params.at("signal"));
  if (std::ranges::find(kHarmless, signal.number) == kHarmless.end()) return std::nullopt;
  return Objection{"signal",
                   signal_name(signal) +
                       " neither ends nor stops a rank, which has no terminal; SIGSTOP stops one"};
}

std::vector<Cause> causes_of(const PlannedFault& fault) {
  const Signal signal = parse_signal(fault.params.at("signal"));
  if (signal.number == SIGHUP) return {Cause::hangup};
  if (signal.number == SIGSTOP) return {Cause::hang};
  if (signal.number == SIGPIPE) return {Cause::ipc_broken};
  return {is_crash(signal) ? Cause::process_crash : Cause::process_killed};
}

std::unique_ptr<Fault> inject(const Injection& injection) {
  return std::make_unique<SignalFault>(injection, parse_signal(injection.param("signal")));
}

}  // namespace

FaultKind kill_kind() {
  return {
      .name = "kill",
      .summary = "Sends a signal to the target.",
      .params = {{"signal", ParamType::signal, "The signal.", "SIGKILL"}},
      .roles = every_role(),
      .causes = {Cause::process_killed, Cause::hangup, Cause::process_crash, Cause::hang,
                 Cause::ipc_broken},
      .causes_of = causes_of,
      .effects = {Cause::ipc_broken},
      .momentary = true,
      .check = check,
      .mechanism = signal_mechanism,
      .inject = inject,
  };
}

}  // namespace stressrig
