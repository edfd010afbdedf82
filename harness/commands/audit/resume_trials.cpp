// The deaths between saves.

#include <algorithm>

#include "harness/commands/audit/trials.h"
#include "harness/commands/audit/triggers.h"

namespace stressrig {
namespace {

class ResumeLister {
 public:
  explicit ResumeLister(const JobRecording& job) : job_(&job) {}

  AuditTrial kill_after(size_t save, const std::string& where) const {
    const Json at = trigger_after(*job_, save, 1);
    const int64_t step =
        at.contains("file_operation") ? job_->step_after(save) : at.at("step").get<int64_t>();
    return {.point = {.what = fmt::format("a kill {}, at step {}", where, step), .step = step},
            .faults = Json::array({fault_on_all("kill", at)}),
            .oldest_resume = job_->oldest_resume_after(save + 1),
            .crash_step = job_->saves[save].in_background ? job_->steps : step};
  }

  /// The latest save for which `fits` holds. A background save needs a later one to show its end.
  std::optional<size_t> latest_save(const auto& fits) const {
    for (size_t save = job_->saves.size(); save-- > 0;) {
      const bool may_be_unfinished =
          job_->saves[save].in_background && save > 0 && save + 1 == job_->saves.size();
      if (!may_be_unfinished && fits(save)) return save;
    }
    return std::nullopt;
  }

  bool ends_an_epoch(size_t save) const {
    return job_->epoch_ends.contains(job_->saves[save].step);
  }
  /// A learning rate or a sampler may go wrong only some steps after the resume.
  bool leaves_steps(size_t save) const { return job_->saves[save].step * 4 <= job_->steps * 3; }

  size_t usual_save() const {
    return latest_save([&](size_t save) { return !ends_an_epoch(save) && leaves_steps(save); })
        .value_or(latest_save([&](size_t save) { return leaves_steps(save); }).value_or(0));
  }

  std::vector<AuditTrial> resumes(bool counts_on) const {
    const size_t usual = usual_save();
    const bool has_epochs = !job_->epoch_ends.empty();
    std::vector<AuditTrial> trials{
        kill_after(usual, has_epochs ? "in mid-epoch" : "between two saves")};
    if (const auto at_end =
            latest_save([&](size_t save) { return save != usual && ends_an_epoch(save); })) {
      trials.push_back(kill_after(*at_end, "after the save at an epoch's end"));
    } else if (const auto end = job_->epoch_ends.upper_bound(job_->saves.front().step);
               end != job_->epoch_ends.end() && !job_->saves.front().in_background) {
      trials.push_back({.point = {.what = fmt::format("a kill at an epoch's end, at step {}", *end),
                                  .step = *end},
                        .faults = Json::array({fault_on_all("kill", {{"step", *end}})}),
                        .oldest_resume = job_->oldest_resume_after(job_->saves_before(*end)),
                        .crash_step = *end});
    }
    // A job that sorts its checkpoints by name goes wrong only once their numbers get longer.
    const size_t last = latest_save([](size_t) { return true; }).value_or(0);
    if (last != usual && !ends_an_epoch(last)) {
      trials.push_back(kill_after(last, "after the last save"));
    }
    trials.push_back(two_kills(counts_on));
    return trials;
  }

  /// The earliest saves may be no checkpoints, but a cache or a copy of the settings.
  size_t first_checkpoint() const {
    for (size_t save = 0; save + 1 < job_->saves.size(); ++save) {
      if (job_->oldest_resume_after(save + 1) > 0) return save;
    }
    return 0;
  }

  /// The second kill follows a save of the resumed job, which may store a wrong count.
  AuditTrial two_kills(bool counts_on) const {
    const std::vector<Save>& saves = job_->saves;
    const size_t save = first_checkpoint();
    AuditTrial trial = kill_after(save, "");
    trial.point.what = fmt::format("two kills in a row, the first at step {}", trial.point.step);
    const bool saves_again = save + 1 < saves.size() && !saves[save + 1].in_background;
    const int64_t second = saves[saves_again ? save + 1 : save].step + 1;
    const int64_t count = second - (counts_on ? 0 : saves[save].step);
    trial.faults.push_back(fault_on_all("kill", {{"step", count}, {"attempt", 2}}));
    trial.crash_step = job_->steps;
    trial.deaths = 2;
    if (saves_again) {
      // A job that counts from 0 again gets less far if it has resumed from an earlier save.
      const int64_t reached = count + (counts_on ? 0 : trial.oldest_resume);
      trial.oldest_resume =
          std::max(trial.oldest_resume, job_->oldest_resume_after(job_->saves_before(reached)));
    }
    return trial;
  }

  std::vector<AuditTrial> preemptions() const {
    const size_t save = usual_save();
    AuditTrial trial = kill_after(save, "");
    const int64_t step =
        std::max(job_->saves[save].step, std::min(trial.point.step, job_->steps - 2));
    if (job_->saves[save].in_background) trial.oldest_resume = job_->oldest_resume_after(save);
    trial.crash_step = job_->steps;
    std::vector<AuditTrial> trials(2, trial);
    trials[0].point.what = fmt::format("SIGTERM between two steps, at step {}", trial.point.step);
    trials[0].faults = Json::array({fault_on_all("preempt", {{"step", trial.point.step}})});
    trials[1].point = {.what = fmt::format("SIGTERM in the middle of step {}", step + 1),
                       .step = step};
    trials[1].faults =
        Json::array({fault_on_all("preempt", {{"step", step}, {"phase", "optimizer"}})});
    if (!job_->has_phases) trials.pop_back();
    return trials;
  }

 private:
  const JobRecording* job_;
};

}  // namespace

std::vector<AuditTrial> resume_trials(const JobRecording& job, bool counts_on) {
  return ResumeLister(job).resumes(counts_on);
}

std::vector<AuditTrial> preempt_trials(const JobRecording& job) {
  return ResumeLister(job).preemptions();
}

}  // namespace stressrig
