#include "harness/commands/audit/audit.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <ranges>

#include "core/secrets/secrets.h"
#include "core/text.h"
#include "harness/commands/audit/audit_reports.h"
#include "harness/commands/audit/audit_verdict.h"
#include "harness/commands/audit/audited_job.h"
#include "harness/commands/audit/resume_cache.h"
#include "harness/record/file_names.h"
#include "harness/record/run_writer.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

/// How the job resumes beside a save, where nothing is torn.
struct CleanResume {
  std::set<StatePart> not_restored;
  bool differs = false;
  /// Set if it fails even there.
  std::optional<AuditPoint> failure;
};

/// The last index, then every 2^n-th before it, for ever smaller n. So the points that fit a budget
/// are spread over the whole save.
std::vector<size_t> coarse_to_fine(size_t count) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t index) { return std::countr_zero(count - 1 - index); });
  return order;
}

class Auditor {
 public:
  Auditor(const Plan& plan, const AuditSettings& settings, RunSettings run,
          const AuditListener& listener, Interruption& interruption)
      : settings_(&settings),
        listener_(&listener),
        interruption_(&interruption),
        allows_emulation_(run.allow_emulation),
        dir_(new_run_folder(run.out, kAuditFolder)),
        job_(plan, with_out(std::move(run)), interruption, listener) {
    result_.scenario = plan.name;
    result_.dir = dir_;
    if (settings.budget) deadline_ = began_ + *settings.budget;
  }

  AuditResult run() {
    result_.reason = "the audit has not finished: it is still going, or stressrig was killed";
    store();
    result_.reason.reset();
    try {
      result_.reason = job_.run_twin({settings_->saves, deadline_, settings_->may_guess_per});
      if (!result_.reason) run_checks();
    } catch (const std::exception& error) {
      result_.reason = hidden(error.what());
    }
    result_.twin = job_.twin().dir;
    result_.steps = job_.recording().steps;
    for (const Save& save : job_.recording().saves) result_.save_steps.push_back(save.step);
    result_.runs = job_.runs();
    notes_.insert(job_.notes().begin(), job_.notes().end());
    result_.notes.assign(notes_.begin(), notes_.end());
    result_.duration = monotonic_now() - began_;
    remove_safe_records();
    give_verdict(result_, starts_left_out_ > 0);
    store();
    return result_;
  }

 private:
  RunSettings with_out(RunSettings run) const {
    run.out = dir_ / "runs";
    return run;
  }

  void store() const {
    replace_file(dir_ / kReportFile, audit_page(result_));
    replace_file(dir_ / kAuditFile, json_text(encode(result_), 2) + "\n");
  }

  std::vector<AuditTrial> list_trials(AuditCheckName check) const {
    if (check == AuditCheckName::power_loss && !allows_emulation_) return {};
    const JobRecording& recording = job_.recording();
    std::vector<AuditTrial> trials =
        check == AuditCheckName::resume    ? resume_trials(recording, job_.counts_on())
        : check == AuditCheckName::preempt ? preempt_trials(recording)
                                           : save_trials(check, recording);
    if (settings_->always_kills) {
      for (AuditTrial& trial : trials) {
        trial.state = nullptr;
        trial.enough_steps = INT64_MAX;
      }
    }
    return trials;
  }

  void run_checks() {
    std::vector<AuditCheckName> checks;
    for (const std::string& name : names_of(AuditCheckName{})) {
      const AuditCheckName check = enum_named<AuditCheckName>(name).value_or(AuditCheckName{});
      if (!settings_->only.empty() && !settings_->only.contains(check)) continue;
      checks.push_back(check);
      for (const AuditTrial& trial : list_trials(check)) starts_left_ += starts_of(trial);
    }
    const JobRecording& recording = job_.recording();
    listener_->on_message(fmt::format(
        "The job took {} and saved {} in {}.", counted(recording.steps, "step"),
        counted(std::ssize(recording.saves), "time"), rounded_text(job_.twin().duration)));
    trials_began_ = monotonic_now();
    for (const AuditCheckName name : checks) {
      AuditCheck check{
          .name = name,
          .required = name != AuditCheckName::power_loss || settings_->requires_power_loss,
          .emulated = name == AuditCheckName::power_loss};
      check.points = try_points(name);
      sum_up(check, recording.has_changes && allows_emulation_);
      result_.checks.push_back(std::move(check));
    }
    add_notes();
  }

  void add_notes() {
    const bool has_excused = std::ranges::any_of(std::views::values(clean_), &CleanResume::differs);
    if (has_excused && std::ranges::none_of(result_.checks, [](const AuditCheck& check) {
          return check.name == AuditCheckName::resume && check.verdict == Verdict::fail;
        })) {
      notes_.insert(
          "The job parts from its twin even after a whole save. That was not counted against the "
          "points of a save, and is for the check `resume` to report.");
    }
    if (const auto& files = job_.recording().unswept_files; !files.empty()) {
      notes_.insert(fmt::format("The job also writes {}. No kill was tried there.",
                                printable(hidden(join({files.begin(), files.end()}, ", ")), 400)));
    }
    if (starts_left_out_ > 0 && !interruption_->reason()) {
      notes_.insert(fmt::format("The points that the budget left out would take up to {} more.",
                                rounded_text(time_per_start() * starts_left_out_)));
    }
  }

  std::optional<std::string> reason_to_stop() const {
    if (const auto reason = interruption_->reason()) return reason;
    if (monotonic_now() > deadline_.value_or(Duration::max())) return "the budget ran out";
    return std::nullopt;
  }

  /// Some jobs cannot be restarted before their first checkpoint, whatever a side write has left.
  bool shows_nothing(const AuditTrial& trial) {
    const JobRecording& recording = job_.recording();
    if (!trial.save || !recording.is_side_write(*trial.save) || trial.oldest_resume > 0 ||
        reason_to_stop() || !clean_resume_of(*trial.save).failure) {
      return false;
    }
    notes_.insert(
        "The job fails if it is restarted before its first checkpoint, so no kill was tried in "
        "what it writes until then.");
    starts_left_ -= starts_of(trial);
    return true;
  }

  std::vector<AuditPoint> try_points(AuditCheckName check) {
    std::vector<AuditTrial> trials = list_trials(check);
    std::erase_if(trials, [&](const AuditTrial& trial) { return shows_nothing(trial); });
    const std::vector<size_t> spread = coarse_to_fine(trials.size());
    std::vector<AuditPoint> points(trials.size());
    for (size_t done = 0; done < points.size(); ++done) {
      // The first trial shows how the job numbers its steps after a restart, which later ones need.
      if (done == 1 && check == AuditCheckName::resume) trials = list_trials(check);
      listener_->on_progress(check, static_cast<int64_t>(done), std::ssize(points), time_left());
      const size_t index = deadline_ && trials[done].save ? spread[done] : done;
      points[index] = try_point(check, trials[index], index);
    }
    return points;
  }

  static int64_t starts_of(const AuditTrial& trial) { return trial.state ? 1 : trial.deaths + 1; }

  Duration time_per_start() const {
    return starts_done_ == 0 ? job_.twin().duration
                             : (monotonic_now() - trials_began_) / starts_done_;
  }

  Duration time_left() const {
    return std::min(
        time_per_start() * starts_left_,
        deadline_ ? std::max(*deadline_ - monotonic_now(), Duration{}) : Duration::max());
  }

  Resumption resume(const AuditTrial& trial) {
    if (!trial.state || !trial.save || settings_->always_kills) return job_.run_faults(trial);
    const JobRecording& recording = job_.recording();
    return caches_.try_emplace(*trial.save, recording, recording.write_at(*trial.save))
        .first->second.resume(job_, trial);
  }

  bool may_lack_checkpoint() const {
    return job_.recording().is_cut_short &&
           std::ranges::none_of(job_.recording().saves, &Save::looks_like_checkpoint);
  }

  /// Gives the point its effect. What is wrong in a clean resume too is no effect of the point.
  AuditPoint judge(const AuditTrial& trial, const Resumption& resumption, const CleanResume& clean,
                   const std::string& name) {
    AuditPoint point = trial.point;
    point.tried = !resumption.unknown;
    std::ranges::copy_if(resumption.not_restored, std::back_inserter(point.not_restored),
                         [&](StatePart part) { return !clean.not_restored.contains(part); });
    if (resumption.unknown) {
      point.detail = *resumption.unknown;
    } else if (resumption.failure) {
      point.effect = CrashEffect::cannot_resume;
      point.detail = *resumption.failure;
    } else if (resumption.resumed_from == 0 && trial.oldest_resume > 0 && may_lack_checkpoint()) {
      point.tried = false;
      point.not_restored.clear();
      point.detail =
          "the job starts from the beginning, and may have been ended before its first "
          "checkpoint; raise --saves";
    } else if (resumption.resumed_from == 0 && trial.oldest_resume > 0) {
      point.effect = CrashEffect::lost_checkpoint;
      point.not_restored.clear();
      if (!trial.save) point.not_restored = {StatePart::weights};
      point.detail = "it starts again from the beginning";
    } else if (!point.not_restored.empty() || (!resumption.difference.empty() && !clean.differs)) {
      point.effect = CrashEffect::silently_wrong;
      point.first_difference_step = resumption.first_difference_step;
      point.detail = resumption.difference;
    } else if (resumption.resumed_from < trial.oldest_resume) {
      point.effect = CrashEffect::lost_checkpoint;
      point.detail = fmt::format("it goes back to step {}, though it had saved step {}",
                                 resumption.resumed_from, trial.oldest_resume);
    }
    if (!resumption.unknown && !resumption.failure) {
      point.resumed_from_step = resumption.resumed_from;
    }
    if (!point.effect && point.tried) return point;
    kept_records_.insert(point.record.emplace(resumption.record));
    if (!point.effect) return point;
    make_folder(dir_ / "scenarios");
    point.scenario = dir_ / "scenarios" / (name + ".yaml");
    replace_file(*point.scenario, job_.scenario_for(name, trial, resumption));
    return point;
  }

  const CleanResume& clean_resume_of(size_t save) {
    const auto [known, is_new] = clean_.try_emplace(save);
    CleanResume& clean = known->second;
    for (const bool is_after : {false, true}) {
      const bool has_before = save > 0 && !job_.recording().is_side_write(save);
      if (!is_new || clean.failure || (!is_after && !has_before)) continue;
      const AuditTrial trial = trial_beside(job_.recording(), save, is_after);
      const Resumption resumption = resume(trial);
      if (resumption.unknown) continue;
      clean.not_restored.insert(resumption.not_restored.begin(), resumption.not_restored.end());
      clean.differs = clean.differs || !resumption.difference.empty();
      const AuditPoint point =
          judge(trial, resumption, clean, fmt::format("beside_save_{}", save + 1));
      if (point.effect) clean.failure = point;
    }
    return clean;
  }

  AuditPoint try_point(AuditCheckName check, const AuditTrial& trial, size_t index) {
    AuditPoint left_out = trial.point;
    starts_left_ -= starts_of(trial);
    if (const auto reason = reason_to_stop()) {
      left_out.detail = *reason;
      starts_left_out_ += starts_of(trial);
      return left_out;
    }
    const CleanResume clean = trial.save ? clean_resume_of(*trial.save) : CleanResume{};
    if (clean.failure) {
      left_out.detail = "the job does not resume even from a whole checkpoint";
      return index == 0 ? *clean.failure : left_out;
    }
    starts_done_ += starts_of(trial);
    return judge(trial, resume(trial), clean, fmt::format("{}_{}", name_of(check), index + 1));
  }

  void remove_safe_records() const {
    for (const fs::path& record : list_folder(dir_ / "runs" / kTrialName)) {
      if (!kept_records_.contains(record)) OwnedFolder::remove_tree(record);
    }
  }

  const AuditSettings* settings_;
  const AuditListener* listener_;
  Interruption* interruption_;
  bool allows_emulation_;
  Duration began_ = monotonic_now();
  std::optional<Duration> deadline_;
  fs::path dir_;
  AuditedJob job_;
  AuditResult result_;
  std::map<size_t, ResumeCache> caches_;
  std::map<size_t, CleanResume> clean_;
  std::set<fs::path> kept_records_;
  std::set<std::string> notes_;
  Duration trials_began_{};
  int64_t starts_done_ = 0;
  int64_t starts_left_ = 0;
  int64_t starts_left_out_ = 0;
};

}  // namespace

AuditResult audit(const Plan& plan, const AuditSettings& settings, const RunSettings& run,
                  const AuditListener& listener, Interruption& interruption) {
  return Auditor(plan, settings, run, listener, interruption).run();
}

}  // namespace stressrig
