// A scheduler sends SIGTERM to all of a task's processes, whereas a person's `kill` reaches one. So
// one death by SIGTERM counts as a kill, and a second turns it into a preemption.

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

constexpr Duration kSamePreemption = std::chrono::seconds(2);

bool terminated_from_outside(const ProcessExit& exit) {
  return exit.status.signal == Signal{SIGTERM} && !exit.signalled_by &&
         exit.process != Role::launcher;
}

void detect_preemption(const DetectorContext& context) {
  const auto* exit = context.event<ProcessExit>();
  if (context.event<SignalCaught>() == nullptr &&
      (exit == nullptr || !terminated_from_outside(*exit))) {
    return;
  }
  const auto recent = [&](Duration time) { return context.time() - time < kSamePreemption; };
  std::map<int, int64_t> reached;
  int64_t total = 0;
  bool caught = false;
  for (const auto& [number, rank] : context.job().ranks()) {
    const bool catches = rank.told_to_end && recent(*rank.told_to_end);
    const int64_t deaths = std::ranges::count_if(rank.exits, [&](const ExitRecord& exit_record) {
      return recent(exit_record.time) && terminated_from_outside(exit_record.exit);
    });
    if (catches || deaths > 0) reached[number] = deaths;
    total += deaths;
    caught = caught || catches;
  }
  if (!caught && total < 2) return;
  for (const auto& [number, deaths] : reached) {
    const auto is_own = [&, rank = number](const Finding& finding) {
      return finding.rank == rank && recent(finding.time) &&
             (finding.cause == Cause::process_killed || finding.cause == Cause::preemption);
    };
    const auto earlier = std::ranges::find_if(context.findings(), [&](const Finding& finding) {
      return is_own(finding) && finding.cause == Cause::preemption;
    });
    const Duration found_at = earlier != context.findings().end() ? earlier->time : context.time();
    context.withdraw(is_own);
    Finding& finding = context.raise(
        number, Cause::preemption,
        context.job().of(number).told_to_end
            ? "the trainer's handler caught SIGTERM from outside the job"
            : fmt::format("SIGTERM from outside the job killed {} of the job's processes at once",
                          total));
    finding.time = found_at;
    finding.explains_exit = true;
  }
}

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
          detect_preemption,
          true};
}

}  // namespace stressrig
