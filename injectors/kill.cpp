#include <algorithm>
#include <array>
#include <csignal>

#include "injectors/node_fault.h"
#include "injectors/signal_fault.h"

namespace stressrig {
namespace {

std::optional<ValidationError> check_kill(const PlannedFault& fault) {
  // The kernel also discards terminal stop signals, because a rank has no terminal.
  constexpr std::array kHarmless{SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU};
  const Signal signal = parse_signal(fault.params.at("signal"));
  if (fault.node && signal.number != SIGKILL) {
    return ValidationError{
        "signal", "a node can only be sent SIGKILL; for other signals, target a list of ranks"};
  }
  if (fault.node && fault.every) {
    return ValidationError{"every",
                           "a killed node only comes back at a restart; use 'at: {attempt: all}'"};
  }
  if (std::ranges::find(kHarmless, signal.number) == kHarmless.end()) return std::nullopt;
  return ValidationError{
      "signal",
      signal_name(signal) +
          " does not kill or stop a rank (ranks have no terminal); use SIGSTOP to stop one"};
}

std::vector<Cause> causes_of_kill(const PlannedFault& fault) {
  const Signal signal = parse_signal(fault.params.at("signal"));
  if (fault.node) return {Cause::node_lost};
  if (signal.number == SIGHUP) return {Cause::hangup};
  if (signal.number == SIGSTOP) return {Cause::hang};
  if (signal.number == SIGPIPE) return {Cause::ipc_broken};
  return {is_crash(signal) ? Cause::process_crash : Cause::process_killed};
}

std::unique_ptr<Fault> inject_kill(const Injection& injection) {
  if (injection.plan->node) return std::make_unique<NodeFault>(injection, Signal{SIGKILL});
  return std::make_unique<SignalFault>(injection, parse_signal(injection.param("signal")));
}

}  // namespace

FaultKind kill_kind() {
  return {
      .name = "kill",
      .summary = "Sends a signal to the target. With target.node, kills the whole node.",
      .params = {{"signal", ParamType::signal, "The signal.", "SIGKILL"}},
      .roles = every_role(),
      .reach = NodeScope::node,
      .causes = {Cause::process_killed, Cause::hangup, Cause::process_crash, Cause::hang,
                 Cause::ipc_broken, Cause::node_lost},
      .causes_of = causes_of_kill,
      .effects = {Cause::ipc_broken},
      .momentary = true,
      .check = check_kill,
      .mechanism = signal_mechanism,
      .inject = inject_kill,
  };
}

}  // namespace stressrig
