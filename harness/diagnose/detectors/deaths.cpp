// Detectors of how a process died. Between them they explain every death by a signal.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "harness/diagnose/detectors/detector.h"
#include "harness/diagnose/signatures/symptoms.h"

namespace stressrig {
namespace {

void detect_oom_kill(const Moment& moment) {
  const Ending* ending = moment.failure();
  if (ending == nullptr || !ending->oom) return;
  const auto& limit = ending->oom->limit;
  moment.explain_exit(Cause::host_oom,
                      fmt::format(" as its memory group counted an OOM kill{}",
                                  limit ? ", at a limit of " + rounded_text(*limit) : ""));
}

void detect_signal(const Moment& moment) {
  const Ending* ending = moment.failure();
  if (ending == nullptr || ending->oom) return;
  if (const Sighting* error = moment.fatal_error()) {
    const auto cause = cause_behind(error->symptom);
    if (cause == Cause::process_killed || cause == Cause::hangup) {
      moment.explain_exit(*cause, " after printing " + quote(error->line));
    }
  }
  const auto& signal = ending->exit.status.signal;
  if (!signal || is_crash(*signal) || ending->raised) return;
  const auto& sender = ending->exit.signalled_by;
  std::string from;
  if (sender) {
    from = sender == ending->exit.pid ? ", which it sent itself"
                                      : fmt::format(", sent by pid {} of the job", *sender);
  }
  if (signal->number == SIGHUP) {
    moment.explain_exit(Cause::hangup, from);
  } else if (signal->number == SIGPIPE) {
    moment.explain_exit(Cause::ipc_broken, "");
  } else {
    moment.explain_exit(Cause::process_killed,
                        signal->number == SIGKILL && !sender ? ", and no OOM kill was seen" : from);
  }
}

void detect_crash(const Moment& moment) {
  const Ending* ending = moment.failure();
  // An abort after a known error is an uncaught exception, which that error explains.
  if (ending == nullptr || moment.fatal_error() != nullptr) return;
  const ExitStatus& status = ending->exit.status;
  const Role role = ending->exit.process;
  if (const auto& quitting = moment.rank().quitting; ending->raised && quitting) {
    moment.explain_exit(Cause::app_error, " after raising " + quote(quitting->error.value_or("")));
  } else if (status.signal && is_crash(*status.signal)) {
    moment.explain_exit(Cause::process_crash, "");
  } else if (status.code && (role == Role::trainer || role == Role::launcher)) {
    const std::string& line = moment.rank().last_line;
    moment.explain_exit(Cause::app_error, line.empty() ? "" : " after printing " + quote(line));
  }
}

void detect_broken_loader(const Moment& moment) {
  const Sighting* error = moment.fatal_error();
  if (error != nullptr && !cause_behind(error->symptom) && !blames_a_peer(error->symptom)) {
    moment.explain_exit(Cause::ipc_broken, " after its rank printed " + quote(error->line));
  }
}

}  // namespace

DetectorKind oom_detector() {
  return {"oom",
          "A SIGKILL that the rank's memory group counted as an OOM kill.",
          {Cause::host_oom},
          detect_oom_kill};
}

DetectorKind signal_detector() {
  return {"signal",
          "Death by any other signal from outside.",
          {Cause::process_killed, Cause::hangup, Cause::ipc_broken},
          detect_signal};
}

DetectorKind crash_detector() {
  return {"crash",
          "A segmentation fault or the like, or an exit on an error of no known kind.",
          {Cause::process_crash, Cause::app_error},
          detect_crash};
}

DetectorKind loader_detector() {
  return {"loader",
          "A trainer that fails on a broken or dead connection to its loader.",
          {Cause::ipc_broken},
          detect_broken_loader};
}

}  // namespace stressrig
