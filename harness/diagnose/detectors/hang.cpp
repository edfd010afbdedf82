// A rank that is stopped or does nothing at all is hung. One that is busy may be evaluating, saving
// or compiling, and looks exactly like one that spins, so it gets until `stall_timeout`.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/diagnose/detectors/detector.h"
#include "harness/diagnose/detectors/standstill.h"

namespace stressrig {
namespace {

using Subject = std::optional<int>;

/// Each standstill is told once.
class Told {
 public:
  bool first_time(Subject subject, const Moment& moment) {
    const int64_t step =
        moment.job().of(subject ? subject : moment.job().ranks().begin()->first).progress.step;
    const auto [entry, is_new] = steps_.try_emplace(subject, step);
    return is_new || std::exchange(entry->second, step) != step;
  }

 private:
  std::map<Subject, int64_t> steps_;
};

/// Where even a long silence is usual.
std::optional<std::string> excuse_of(const RankView& rank) {
  const Activity& now = rank.activity.back();
  if (!now.usual_step) return "in its first step";
  if (now.phase == Phase::checkpoint) return "saving a checkpoint";
  if (rank.quitting || now.step >= rank.progress.planned_steps.value_or(INT64_MAX)) {
    return "finishing";
  }
  return std::nullopt;
}

std::string who_waits(const Standstill& stand, const JobView& job) {
  if (stand.awaited.empty()) return "";
  const int waiter = *std::ranges::find_if(
      stand.ranks, [&](int rank) { return std::ranges::count(stand.awaited, rank) == 0; });
  const size_t count = stand.ranks.size() - stand.awaited.size();
  const auto& collective = job.of(waiter).activity.back().collective;
  return fmt::format(
      "; {} for it{}",
      count == 1 ? fmt::format("rank {} waits", waiter) : fmt::format("{} ranks wait", count),
      collective ? " in " + *collective : "");
}

bool already_found(Subject subject, const Moment& moment) {
  return std::ranges::any_of(moment.findings(), [&](const Finding& finding) {
    return is_standstill(finding.kind) && (!finding.rank || !subject || finding.rank == subject) &&
           finding.step >=
               (finding.rank ? moment.job().of(finding.rank) : moment.rank()).progress.step;
  });
}

void raise_deadlock(const Standstill& stand, const Moment& moment) {
  const std::string evidence =
      fmt::format("every rank has been in a collective for {}", rounded_text(stand.length));
  const auto mismatch =
      std::ranges::find(moment.findings(), Cause::collective_mismatch, &Finding::cause);
  if (mismatch != moment.findings().end()) {
    moment.raise(Subject(mismatch->rank), Cause::hang, evidence);
    return;
  }
  auto& candidates =
      moment.raise(std::nullopt, Cause::undetermined, evidence + ", and none is behind the others")
          .candidates;
  candidates = {Cause::collective_mismatch, Cause::network};
  if (!moment.job().sees_all_ranks()) candidates.insert(candidates.begin(), Cause::hang);
}

/// A stopped trainer is the culprit wherever it stands, in a collective too.
bool find_stopped(const Moment& moment) {
  const RankView& rank = moment.rank();
  if (stopped_process(rank) != Role::trainer || rank.activity.back().still < patience_with(rank)) {
    return false;
  }
  if (!already_found(moment.number(), moment)) {
    moment.raise(Cause::hang, fmt::format("the trainer (pid {}) is stopped, {}",
                                          rank.trainer_pid.value_or(0), place_of(rank)));
  }
  return true;
}

void raise_idle(int number, const Standstill& stand, const Moment& moment) {
  const RankView& rank = moment.job().of(number);
  const auto stopped = stopped_process(rank);
  moment
      .raise(number, Cause::hang,
             fmt::format("{}it has been {} for {} with no CPU, I/O or output{}",
                         stopped ? fmt::format("its {} is stopped, and ", name_of(*stopped)) : "",
                         place_of(rank), rounded_text(rank.activity.back().still),
                         who_waits(stand, moment.job())))
      .process = stopped.value_or(Role::trainer);
}

void detect_hang(const Moment& moment) {
  if (moment.event<Activity>() == nullptr || find_stopped(moment) || !time_to_look(moment)) {
    return;
  }
  const JobView& job = moment.job();
  const auto stand = standstill_of(job);
  // Once a rank has left, the job is winding up, and those that remain keep nobody waiting.
  if (!stand || (stand->awaited.empty() && stand->ranks.size() < job.ranks().size())) return;
  const auto hung = [&](int number) {
    const RankView& rank = job.of(number);
    return is_idle(rank) && (!excuse_of(rank) || stopped_process(rank));
  };
  const auto is_stopped = [&](int number) {
    return job.of(number).activity.back().stopped == Role::trainer;
  };
  if (std::ranges::any_of(stand->ranks, is_stopped)) return;
  if (!stand->awaited.empty() || (stand->ranks.size() == 1 && !stand->all_wait)) {
    for (const int number : stand->awaited.empty() ? stand->ranks : stand->awaited) {
      if (hung(number) && !already_found(number, moment)) raise_idle(number, *stand, moment);
    }
    return;
  }
  if (already_found({}, moment)) return;
  const auto idle = [&](int number) { return is_idle(job.of(number)); };
  if (stand->all_wait && job.sees_all_ranks() && std::ranges::all_of(stand->ranks, idle)) {
    raise_deadlock(*stand, moment);
  } else if (!stand->all_wait && std::ranges::all_of(stand->ranks, hung)) {
    moment.raise(std::nullopt, Cause::hang,
                 fmt::format("every rank has done nothing for {}, and none waits in a collective",
                             rounded_text(stand->length)));
  }
}

class StallDetector {
 public:
  void operator()(const Moment& moment) {
    const auto stand = time_to_look(moment) ? standstill_of(moment.job()) : std::nullopt;
    if (!stand || already_found({}, moment)) return;
    const bool overdue = stand->length >= moment.settings().stall_timeout.value_or(Duration::max());
    for (const int number : stand->awaited) judge(number, number, overdue, *stand, moment);
    if (!stand->awaited.empty()) return;

    const int first = stand->ranks.front();
    const RankView& rank = moment.job().of(first);
    const Activity& now = rank.activity.back();
    // NCCL does not tell whether a rank is still in the collective that it has begun.
    if (stand->all_wait ||
        (stand->ranks.size() > 1 && !now.waiting && now.collectives > 0 && now.usual_step)) {
      if (overdue) raise_deadlock(*stand, moment);
      return;
    }
    // Work before the first step or after the last may take any time, if nobody waits for it.
    const bool at_either_end = !now.usual_step || stand->ranks.size() < moment.job().ranks().size();
    const bool idle =
        std::ranges::all_of(stand->ranks, [&](int each) { return is_idle(moment.job().of(each)); });
    if (at_either_end && !(idle && overdue)) return;
    judge(stand->ranks.size() == 1 ? Subject(first) : std::nullopt, first, overdue, *stand, moment);
  }

 private:
  void judge(Subject subject, int number, bool overdue, const Standstill& stand,
             const Moment& moment) {
    const RankView& rank = moment.job().of(number);
    const auto excuse = excuse_of(rank);
    if (!overdue && !noticed_.first_time(subject, moment)) return;
    const std::string evidence =
        fmt::format("it has finished no step for {}, and is {}{}", rounded_text(stand.length),
                    excuse.value_or((is_idle(rank) ? "idle " : "busy ") + place_of(rank)),
                    who_waits(stand, moment.job()));
    if (overdue) {
      moment.raise(subject, Cause::hang, evidence);
    } else {
      moment.notice(subject, Cause::hang, evidence);
    }
  }

  Told noticed_;
};

}  // namespace

DetectorKind hang_detector() {
  return {.name = "hang",
          .summary = "A rank that the others wait for, and that is stopped or does nothing at all.",
          .causes = {Cause::hang, Cause::undetermined},
          .detector = detect_hang,
          .whole_job = true,
          .kind = FindingKind::no_progress};
}

DetectorKind stall_detector() {
  return {
      .name = "stall",
      .summary =
          "A busy rank that keeps the job waiting: a notice, and after stall_timeout a finding.",
      .causes = {Cause::hang, Cause::undetermined},
      .detector = StallDetector(),
      .whole_job = true,
      .kind = FindingKind::no_progress};
}

}  // namespace stressrig
