// The deaths within a save.

#include <algorithm>
#include <map>

#include "core/glob.h"
#include "core/secrets/secrets.h"
#include "core/variables.h"
#include "harness/commands/audit/trials.h"
#include "harness/commands/audit/triggers.h"
#include "injectors/files/unsynced.h"

namespace stressrig {
namespace {

/// A large file is written in thousands of calls, and all but the last leave it cut short.
constexpr size_t kMaxWritesPerFile = 8;
/// A cache may get hundreds of entries in a step, each written in the same way.
constexpr size_t kMaxLikeSideFiles = 4;

class SaveSweeper {
 public:
  explicit SaveSweeper(const JobRecording& job) : job_(&job) {}

  AuditTrial within_side_write(size_t index) const {
    const int64_t step = job_->write_at(index).step;
    size_t done = job_->saves_before(step);
    const int64_t next = done > 0 ? job_->step_after(done - 1) : job_->saves.front().step;
    if (done > 0 && job_->saves[done - 1].in_background) --done;
    const int64_t oldest = job_->oldest_resume_after(done);
    return {.point = {.step = step},
            .save = index,
            .oldest_resume = oldest,
            .crash_step = step,
            .enough_steps = next - oldest + 2};
  }

  AuditTrial within(size_t save) const {
    if (job_->is_side_write(save)) return within_side_write(save);
    const Save& own = job_->saves[save];
    const int64_t before = save > 0 ? job_->saves[save - 1].step : 0;
    const int64_t interval = std::max(own.step - before, job_->step_after(save) - own.step);
    // What a crash has left may break only the next save, so the job must get past that.
    return {.point = {.step = own.step},
            .save = save,
            .oldest_resume = job_->oldest_resume_after(save),
            .crash_step = own.in_background ? job_->step_after(save) : own.step,
            .enough_steps = (interval * (own.in_background ? 2 : 1)) + 2};
  }

  AuditTrial at_call(size_t save, size_t index, CallMoment when, const char* event) const {
    const FileOperation& operation = job_->operations[index];
    AuditTrial trial = within(save);
    trial.point.rank = operation.rank;
    trial.point.call = operation.call;
    trial.point.path = hidden(operation.path);
    trial.point.when = when;
    trial.point.is_temporary = final_name_of(job_->operations, index) != operation.path;
    trial.point.what = fmt::format("{} {} the {} of {}", event,
                                   when == CallMoment::during ? "halfway through" : name_of(when),
                                   name_of(operation.call), hidden(operation.path));
    return trial;
  }

  /// The writes of each file in a save, by rank and path.
  std::vector<std::vector<size_t>> writes_in(const Save& save) const {
    std::map<std::pair<std::optional<int>, std::string>, size_t> places;
    std::vector<std::vector<size_t>> writes;
    for (const size_t index : save.operations) {
      const FileOperation& operation = job_->operations[index];
      if (operation.call != FileCall::write || !operation.hooked || operation.written == 0) {
        continue;
      }
      const auto [place, is_new] =
          places.emplace(std::pair(operation.rank, operation.path), writes.size());
      if (is_new) writes.emplace_back();
      writes[place->second].push_back(index);
    }
    return writes;
  }

  bool changes_the_folder(size_t index) const {
    const FileOperation& operation = job_->operations[index];
    if (operation.call == FileCall::fsync || operation.call == FileCall::sync) return false;
    // Only the state after a row of unhooked changes can be stopped at.
    if (!operation.hooked) {
      return index + 1 == job_->operations.size() || job_->operations[index + 1].hooked;
    }
    return !job_->has_changes || !operation.changes.empty();
  }

  AuditTrial kill_at(size_t save, size_t index, CallMoment when) const {
    AuditTrial trial = at_call(save, index, when, "a kill");
    const bool is_last = index == job_->write_at(save).operations.back();
    trial.faults = Json::array({fault_on_all(
        "kill", job_->operations[index].hooked ? trigger_at(*job_, index, when)
                : is_last ? trigger_after(*job_, save)
                          : trigger_at(*job_, next_hooked(save, index), CallMoment::before))});
    if (!job_->has_changes) return trial;
    trial.state = [job = job_, index, when] {
      FolderState state(std::span(job->operations).first(index));
      const FileOperation& last = job->operations[index];
      for (FolderChange change : last.changes) {
        if (when == CallMoment::during && change.kind == FolderChangeKind::write) {
          change.size -= std::min(change.size, last.written - (last.written / 2));
        }
        state.apply(change);
      }
      return state;
    };
    return trial;
  }

  size_t next_hooked(size_t save, size_t index) const {
    const std::vector<size_t>& all = job_->write_at(save).operations;
    const auto next = std::ranges::find_if(
        all, [&](size_t each) { return each > index && job_->operations[each].hooked; });
    return next != all.end() ? *next : index + 1;
  }

  void add_crash_points(size_t save, std::vector<AuditTrial>& trials) const {
    std::set<size_t> chosen_writes;
    for (const std::vector<size_t>& writes : writes_in(job_->write_at(save))) {
      for (size_t pick = 0; pick < kMaxWritesPerFile; ++pick) {
        chosen_writes.insert(writes[pick * (writes.size() - 1) / (kMaxWritesPerFile - 1)]);
      }
    }
    std::map<fs::path, std::set<fs::path>> like_files;
    const auto is_one_too_many = [&](size_t index) {
      const fs::path file = final_name_of(job_->operations, index);
      std::set<fs::path>& files = like_files[file.parent_path() / file.extension()];
      if (files.size() < kMaxLikeSideFiles) files.insert(file);
      return !files.contains(file);
    };
    for (const size_t index : job_->write_at(save).operations) {
      if (job_->is_side_write(save) && is_one_too_many(index)) continue;
      const FileOperation& operation = job_->operations[index];
      const bool is_write = operation.call == FileCall::write && operation.hooked;
      if (!changes_the_folder(index) || (is_write && !chosen_writes.contains(index))) continue;
      if (is_write && operation.divisible) {
        trials.push_back(kill_at(save, index, CallMoment::during));
      }
      trials.push_back(kill_at(save, index, CallMoment::after));
    }
  }

  /// A job may swallow the error and go on, so it is also killed before it saves again.
  void add_full_disks(size_t save, std::vector<AuditTrial>& trials) const {
    const bool in_background = job_->saves[save].in_background;
    const int64_t kill_step = in_background ? job_->steps : job_->saves[save].step + 1;
    const auto add = [&](size_t index, CallMoment when) {
      AuditTrial& trial = trials.emplace_back(at_call(save, index, when, "a full disk"));
      Json full = fault_on_all("disk_full", trigger_at(*job_, index, when));
      full["path"] = work_glob("*");
      trial.faults = {full, fault_on_all("kill", {{"step", kill_step}})};
      trial.crash_step = kill_step;
    };
    // A file that is written elsewhere and then moved in is on the same disk.
    for (const size_t index : job_->saves[save].operations) {
      const fs::path staged = job_->operations[index].from;
      if (!staged.is_absolute() || in_background) continue;
      add(index, CallMoment::before);
      trials.back().faults[0]["at"] = {{"step", job_->saves[save].step}};
      trials.back().faults[0]["path"] =
          escape_variables(escape_glob(staged.parent_path().string())) + "/*";
      trials.back().point.what = "a full disk while writing the temporary file for " +
                                 hidden(job_->operations[index].path);
      break;
    }
    for (const std::vector<size_t>& writes : writes_in(job_->saves[save])) {
      add(writes.front(), CallMoment::before);
      if (job_->operations[writes.back()].divisible) {
        add(writes.back(), CallMoment::during);
      } else if (writes.size() > 1) {
        add(writes.back(), CallMoment::before);
      }
    }
  }

  /// `end` is the first operation that has not run.
  void add_losses(size_t save, size_t end, const Json& at, const std::string& moment,
                  std::vector<AuditTrial>& trials) const {
    const auto lose = [job = job_, save, end](Unsynced kind,
                                              const std::optional<std::string>& only) {
      return lose_unsynced(std::span(job->operations).first(end),
                           job->saves[save].operations.front(), kind,
                           [&](const std::string& path) { return only.value_or(path) == path; });
    };
    for (const Unsynced kind : {Unsynced::data, Unsynced::renames}) {
      const std::set<std::string> lost = lose(kind, std::nullopt).lost;
      std::vector<std::optional<std::string>> choices(lost.begin(), lost.end());
      if (lost.size() > 1) choices.insert(choices.begin(), std::nullopt);
      for (const std::optional<std::string>& only : choices) {
        AuditTrial& trial = trials.emplace_back(within(save));
        trial.point.call = kind == Unsynced::data ? FileCall::write : FileCall::rename;
        trial.point.path = hidden(only.value_or(*lost.begin()));
        trial.point.what = fmt::format(
            "a power loss {} that takes {}", moment,
            !only ? "all unsynced " + name_of(kind)
                  : (kind == Unsynced::data ? "the data of " : "the rename to ") + hidden(*only));
        Json fault{{"kind", "power_loss"}, {"lose", name_of(kind)}, {"at", at}};
        if (only && lost.size() > 1) fault["files"] = work_glob(escape_glob(*only));
        trial.faults = Json::array({fault});
        trial.state = [lose, kind, only] { return lose(kind, only).state; };
      }
    }
  }

  /// The unsynced changes only grow from one sync to the next, so those are the moments to try.
  void add_power_losses(size_t save, std::vector<AuditTrial>& trials) const {
    const std::vector<size_t>& operations = job_->saves[save].operations;
    for (const size_t index : operations) {
      const FileOperation& operation = job_->operations[index];
      if (operation.call != FileCall::fsync && operation.call != FileCall::sync) continue;
      add_losses(save, index, trigger_at(*job_, index, CallMoment::before),
                 "before the fsync of " +
                     (operation.path.empty() ? "the work folder" : hidden(operation.path)),
                 trials);
    }
    add_losses(save, operations.back() + 1, trigger_after(*job_, save), "after the save", trials);
  }

 private:
  const JobRecording* job_;
};

}  // namespace

std::vector<AuditTrial> save_trials(AuditCheckName check, const JobRecording& job) {
  const SaveSweeper sweeper(job);
  std::vector<AuditTrial> trials;
  for (const size_t save : job.saves_to_sweep()) {
    if (check == AuditCheckName::crash_points) {
      sweeper.add_crash_points(save, trials);
    } else if (check == AuditCheckName::disk_full) {
      sweeper.add_full_disks(save, trials);
    } else if (job.has_changes) {
      sweeper.add_power_losses(save, trials);
    }
  }
  for (size_t side = 0; check == AuditCheckName::crash_points && side < job.side_writes.size();
       ++side) {
    sweeper.add_crash_points(job.saves.size() + side, trials);
  }
  return trials;
}

AuditTrial trial_beside(const JobRecording& job, size_t save, bool is_after) {
  AuditTrial trial = SaveSweeper(job).within(save);
  const Save& own = job.write_at(save);
  const std::vector<size_t>& operations = own.operations;
  trial.point.what =
      fmt::format("a kill {} the save at step {}", is_after ? "after" : "before", own.step);
  Json at =
      is_after ? trigger_after(job, save) : trigger_at(job, operations.front(), CallMoment::before);
  // A rank that is held at its first call does not keep another node's ranks from saving.
  if (const int64_t step = own.step - 1; !is_after && !job.has_changes && !own.in_background &&
                                         save > 0 && step > job.saves[save - 1].step) {
    at = {{"step", step}};
  }
  trial.faults = Json::array({fault_on_all("kill", at)});
  if (is_after && !own.in_background) ++trial.crash_step;
  if (job.has_changes) {
    trial.state = [&job, end = is_after ? operations.back() + 1 : operations.front()] {
      return FolderState(std::span(job.operations).first(end));
    };
  }
  return trial;
}

}  // namespace stressrig
