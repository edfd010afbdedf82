#include "harness/commands/watch/task.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "core/host/owned_folder.h"
#include "core/variables.h"
#include "harness/observe/slurm/allocation.h"
#include "harness/record/stored_run.h"
#include "harness/report/html/run_page.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// Ranks fail within this time of a peer's death. A node that has not written for this long is
/// considered lost.
constexpr Duration kWaitForOthers = 3500ms;
constexpr Bytes kAllJournals = kMiB * 64;
/// Gathering more than this would keep the job's nodes busy for too long.
constexpr Bytes kMaxGatheredAtOnce = kMiB * 96;

std::optional<int64_t> tasks_in_step() {
  return in_slurm_step() ? number_in_variable("SLURM_STEP_NUM_TASKS") : std::nullopt;
}

void await(const std::function<bool()>& condition, Duration timeout) {
  for (const Duration deadline = monotonic_now() + timeout;
       !condition() && monotonic_now() < deadline;) {
    std::this_thread::sleep_for(100ms);
  }
}

}  // namespace

std::optional<std::string> default_run_id() {
  if (tasks_in_step().value_or(1) < 2) return std::nullopt;
  const int64_t restarts = number_in_variable("SLURM_RESTART_COUNT").value_or(0);
  return fmt::format("slurm-{}.{}{}", slurm_job().value_or(""),
                     number_in_variable("SLURM_STEP_ID").value_or(0),
                     restarts > 0 ? fmt::format("-restart-{}", restarts) : "");
}

Task::Task(const fs::path& run, const std::string& plan_yaml, Duration origin)
    : run_(run),
      label_{host_name(), tasks_in_step() > 1 ? number_in_variable("SLURM_PROCID") : std::nullopt,
             tasks_in_step()},
      part_(new_part_folder(run, label_)),
      origin_(origin) {
  if (!claim(run_, "begin")) return;
  const History unfinished{.aborted =
                               "the tasks' records have not been merged yet; run 'stressrig "
                               "report' on this folder to merge them"};
  RunWriter(run_, plan_yaml).write_result(watch_result_of(unfinished, run_).result);
}

Bytes Task::journal_cap() const {
  return std::clamp(kAllJournals / count(), kMiB, RecordLayout().journal_cap);
}

void Task::join() {
  label_.written_at = wall_clock_now();
  label_.origin = label_.written_at - (monotonic_now() - origin_);
  label_part(part_, label_);
}

std::string Task::named(const std::string& duty) const {
  const int64_t parts = std::ssize(list_folder(run_ / kPartsFolder));
  return fmt::format("{}-{}", duty, (parts - 1) / count());
}

void Task::finish(bool failed, const std::function<void()>& still_here,
                  const std::function<void(const WatchResult&, bool)>& on_gathered) const {
  const auto all_ended = [&] { return all_done(run_, label_.tasks); };
  const std::string told = named("told");
  const auto gather_and_tell = [&] {
    if (size_of_parts(run_) > kMaxGatheredAtOnce) {
      if (claim(run_, told)) {
        write_all(
            STDERR_FILENO,
            fmt::format(
                "stressrig: the record is too large to diagnose now; run: stressrig explain {}\n",
                printable(run_.string())));
      }
      return;
    }
    const auto before = StoredRun(run_).summary().fingerprint;
    const WatchResult watched = gather(run_);
    on_gathered(watched, !is_claimed(run_, told) || watched.result.fingerprint != before);
    write_run_page(StoredRun(run_), watched.result);
    claim(run_, told);
  };
  mark_done(part_);
  if (failed && takes("first")) {
    await(all_ended, kWaitForOthers);
    if (all_ended()) takes("last");
    still_here();
    gather_and_tell();
  } else if (is_claimed(run_, named("first")) && (failed || all_ended())) {
    await([&] { return is_claimed(run_, told); }, kGatherTimeout / 2);
  }
  if (all_ended() && takes("last")) gather_and_tell();
}

}  // namespace stressrig
