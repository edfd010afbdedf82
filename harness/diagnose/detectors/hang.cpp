// A rank that is stopped or completely idle is hung. A busy rank may be evaluating, saving or
// compiling, which looks exactly like spinning, so it counts as hung only after `stall_timeout`.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/diagnose/detectors/detector.h"
#include "harness/diagnose/detectors/standstill.h"

namespace stressrig {
namespace {

using Subject = std::optional<int>;

/// Ensures that each standstill is reported once.
class ReportedHangs {
 public:
  bool first_time(Subject subject, const DetectorContext& context) {
    const int64_t step =
        context.job().of(subject ? subject : context.job().ranks().begin()->first).progress.step;
    const auto [entry, is_new] = steps_.try_emplace(subject, step);
    return is_new || std::exchange(entry->second, step) != step;
  }

 private:
  std::map<Subject, int64_t> steps_;
};

/// Describes what the rank is doing, if a long pause is normal there.
std::optional<std::string> excuse_of(const RankView& rank) {
  const Activity& now = rank.activity.back();
  if (!now.usual_step) return "in its first step";
  if (now.phase == Phase::checkpoint) return "saving a checkpoint";
  if (rank.exit_start || now.step >= rank.progress.planned_steps.value_or(INT64_MAX)) {
    return "finishing";
  }
  return std::nullopt;
}

std::string who_waits(const Standstill& standstill, const JobView& job) {
  if (standstill.awaited.empty()) return "";
  const int waiter = *std::ranges::find_if(standstill.ranks, [&](int rank) {
    return std::ranges::count(standstill.awaited, rank) == 0;
  });
  const size_t count = standstill.ranks.size() - standstill.awaited.size();
  const auto& collective = job.of(waiter).activity.back().collective;
  return fmt::format("; {} for it{}",
                     count == 1 ? fmt::format("rank {} is waiting", waiter)
                                : fmt::format("{} ranks are waiting", count),
                     collective ? " in " + *collective : "");
}

bool already_found(Subject subject, const DetectorContext& context) {
  return std::ranges::any_of(context.findings(), [&](const Finding& finding) {
    return is_standstill(finding.kind) && (!finding.rank || !subject || finding.rank == subject) &&
           finding.step >=
               (finding.rank ? context.job().of(finding.rank) : context.rank()).progress.step;
  });
}

void raise_deadlock(const Standstill& standstill, const DetectorContext& context) {
  const std::string evidence = fmt::format("every rank has been waiting in a collective for {}",
                                           rounded_text(standstill.length));
  const auto mismatch =
      std::ranges::find(context.findings(), Cause::collective_mismatch, &Finding::cause);
  if (mismatch != context.findings().end()) {
    context.raise(Subject(mismatch->rank), Cause::hang, evidence);
    return;
  }
  auto& candidates =
      context.raise(std::nullopt, Cause::undetermined, evidence + ", and none is behind the others")
          .candidates;
  candidates = {Cause::collective_mismatch, Cause::network};
  if (!context.job().sees_all_ranks()) candidates.insert(candidates.begin(), Cause::hang);
}

/// A stopped trainer is always the culprit, even if it is inside a collective.
bool find_stopped(const DetectorContext& context) {
  const RankView& rank = context.rank();
  if (stopped_process(rank) != Role::trainer ||
      rank.activity.back().still < hang_threshold_of(rank)) {
    return false;
  }
  if (!already_found(context.number(), context)) {
    context.raise(Cause::hang, fmt::format("the trainer (pid {}) is stopped, {}",
                                           rank.trainer_pid.value_or(0), place_of(rank)));
  }
  return true;
}

void raise_idle(int number, const Standstill& standstill, const DetectorContext& context) {
  const RankView& rank = context.job().of(number);
  const auto stopped = stopped_process(rank);
  context
      .raise(number, Cause::hang,
             fmt::format(
                 "{}rank {} has been blocked for {} {}, with no CPU use, I/O or output{}",
                 stopped ? fmt::format("a {} process is stopped, and ", name_of(*stopped)) : "",
                 number, rounded_text(rank.activity.back().still), place_of(rank),
                 who_waits(standstill, context.job())))
      .process = stopped.value_or(Role::trainer);
}

void detect_hang(const DetectorContext& context) {
  if (context.event<Activity>() == nullptr || find_stopped(context) || !time_to_look(context)) {
    return;
  }
  const JobView& job = context.job();
  const auto standstill = standstill_of(job);
  // Once a rank has exited, the job is shutting down, and the remaining ranks block nobody.
  if (!standstill ||
      (standstill->awaited.empty() && standstill->ranks.size() < job.ranks().size())) {
    return;
  }
  const auto hung = [&](int number) {
    const RankView& rank = job.of(number);
    return is_idle(rank) && (!excuse_of(rank) || stopped_process(rank));
  };
  const auto is_stopped = [&](int number) {
    return job.of(number).activity.back().stopped == Role::trainer;
  };
  if (std::ranges::any_of(standstill->ranks, is_stopped)) return;
  if (!standstill->awaited.empty() || (standstill->ranks.size() == 1 && !standstill->all_wait)) {
    for (const int number : standstill->awaited.empty() ? standstill->ranks : standstill->awaited) {
      if (hung(number) && !already_found(number, context)) raise_idle(number, *standstill, context);
    }
    return;
  }
  if (already_found({}, context)) return;
  const auto idle = [&](int number) { return is_idle(job.of(number)); };
  if (standstill->all_wait && job.sees_all_ranks() &&
      std::ranges::all_of(standstill->ranks, idle)) {
    raise_deadlock(*standstill, context);
  } else if (!standstill->all_wait && std::ranges::all_of(standstill->ranks, hung)) {
    context.raise(
        std::nullopt, Cause::hang,
        fmt::format("every rank has been idle for {}, and none is waiting in a collective",
                    rounded_text(standstill->length)));
  }
}

class StallDetector {
 public:
  void operator()(const DetectorContext& context) {
    const auto standstill = time_to_look(context) ? standstill_of(context.job()) : std::nullopt;
    if (!standstill || already_found({}, context)) return;
    const bool overdue =
        standstill->length >= context.settings().stall_timeout.value_or(Duration::max());
    for (const int number : standstill->awaited) {
      judge(number, number, overdue, *standstill, context);
    }
    if (!standstill->awaited.empty()) return;

    const int first = standstill->ranks.front();
    const RankView& rank = context.job().of(first);
    const Activity& now = rank.activity.back();
    // NCCL does not report whether a rank is still in the collective that it started.
    if (standstill->all_wait ||
        (standstill->ranks.size() > 1 && !now.waiting && now.collectives > 0 && now.usual_step)) {
      if (overdue) raise_deadlock(*standstill, context);
      return;
    }
    // Work before the first step or after the last may take any time, if no rank waits for it.
    const bool at_either_end =
        !now.usual_step || standstill->ranks.size() < context.job().ranks().size();
    const bool idle = std::ranges::all_of(
        standstill->ranks, [&](int each) { return is_idle(context.job().of(each)); });
    if (at_either_end && !(idle && overdue)) return;
    judge(standstill->ranks.size() == 1 ? Subject(first) : std::nullopt, first, overdue,
          *standstill, context);
  }

 private:
  void judge(Subject subject, int number, bool overdue, const Standstill& standstill,
             const DetectorContext& context) {
    const RankView& rank = context.job().of(number);
    const auto excuse = excuse_of(rank);
    if (!overdue && !noticed_.first_time(subject, context)) return;
    const std::string evidence =
        fmt::format("{} has finished no step for {}, and is {}{}",
                    subject ? name_rank(subject) : "the job", rounded_text(standstill.length),
                    excuse.value_or((is_idle(rank) ? "idle " : "busy ") + place_of(rank)),
                    who_waits(standstill, context.job()));
    if (overdue) {
      context.raise(subject, Cause::hang, evidence);
    } else {
      context.notice(subject, Cause::hang, evidence);
    }
  }

  ReportedHangs noticed_;
};

}  // namespace

DetectorSpec hang_detector() {
  return {.name = "hang",
          .summary = "A rank that is stopped or completely idle while the other ranks wait for it.",
          .causes = {Cause::hang, Cause::undetermined},
          .detector = detect_hang,
          .whole_job = true,
          .kind = FindingKind::no_progress};
}

DetectorSpec stall_detector() {
  return {.name = "stall",
          .summary =
              "A busy rank that finishes no step. A notice at first, and a finding after "
              "stall_timeout.",
          .causes = {Cause::hang, Cause::undetermined},
          .detector = StallDetector(),
          .whole_job = true,
          .kind = FindingKind::no_progress};
}

}  // namespace stressrig
