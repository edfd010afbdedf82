// A scheduler sends SIGTERM to all of a task's processes, whereas a person's `kill` reaches one. So
// one death by SIGTERM counts as a kill, and a second turns it into a preemption.

#include <algorithm>
#include <csignal>
#include <utility>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

constexpr Duration kSamePreemption = std::chrono::seconds(2);

bool terminated_from_outside(const ProcessExit& exit) {
  return exit.status.signal == Signal{SIGTERM} && !exit.signalled_by && !exit.ended_by_harness &&
         exit.process != Role::launcher;
}

class PreemptionDetector {
 public:
  void operator()(const DetectorContext& context) {
    const auto* exit = context.event<ProcessExit>();
    const bool caught = context.event<SignalCaught>() != nullptr;
    const std::optional<int> rank = context.number();
    if (!rank || (!caught && (exit == nullptr || !terminated_from_outside(*exit)))) return;
    const auto previous = std::exchange(latest_, Termination{*rank, context.time(), false});
    const bool follows = previous && context.time() - previous->time < kSamePreemption;
    if (!caught && !follows) return;
    latest_ = Termination{*rank, context.time(), true};
    if (follows && !previous->raised) raise(previous->rank, context);
    raise(*rank, context);
  }

 private:
  struct Termination {
    int rank;
    Duration time;
    bool raised;
  };

  /// Replaces the rank's finding of a kill.
  static void raise(int rank, const DetectorContext& context) {
    if (!context.job().ranks().contains(rank)) return;
    Duration found_at = context.time();
    context.withdraw([&](const Finding& finding) {
      if (finding.rank != rank || context.time() - finding.time >= kSamePreemption) return false;
      if (finding.cause == Cause::preemption) found_at = std::min(found_at, finding.time);
      return finding.cause == Cause::process_killed || finding.cause == Cause::preemption;
    });
    Finding& finding = context.raise(
        rank, Cause::preemption,
        context.job().of(rank).told_to_end
            ? "the trainer's handler caught SIGTERM from outside the job"
            : "SIGTERM from outside the job killed several of the job's processes at once");
    finding.time = found_at;
    finding.explains_exit = true;
  }

  std::optional<Termination> latest_;
};

void detect_scheduler(const DetectorContext& context) {
  const auto* end = context.event<SchedulerEnd>();
  if (end == nullptr ||
      std::ranges::count(context.findings(), FindingKind::scheduler_end, &Finding::kind) > 0) {
    return;
  }
  Cause cause = Cause::preemption;
  if (end->reason == SchedulerReason::cancelled) cause = Cause::process_killed;
  if (end->reason == SchedulerReason::node_failure) cause = Cause::node_lost;
  context.raise(std::nullopt, cause, printable(end->describe())).explains_exit = true;
}

}  // namespace

DetectorSpec scheduler_detector() {
  return {.name = "scheduler",
          .summary = "Slurm's report that it has ended the job, with the reason.",
          .causes = {Cause::preemption, Cause::process_killed, Cause::node_lost},
          .detector = detect_scheduler,
          .whole_job = true,
          .kind = FindingKind::scheduler_end};
}

DetectorSpec preemption_detector() {
  return {"preemption",
          "SIGTERM from outside that reaches several processes, or a trainer's handler.",
          {Cause::preemption},
          PreemptionDetector(),
          true};
}

}  // namespace stressrig
