// `run` and `replay`.

#include <algorithm>

#include "harness/cli/output.h"
#include "harness/cli/run_settings.h"
#include "harness/cli/selection.h"
#include "harness/record/stored_run.h"
#include "harness/report/live_view.h"
#include "harness/report/summary.h"
#include "harness/run/controller.h"

namespace stressrig {
namespace {

/// Runs plans one after another, and tells the user about each.
class Series {
 public:
  explicit Series(const RunFlags& flags)
      : flags_(&flags),
        report_(flags.json ? STDERR_FILENO : STDOUT_FILENO),
        settings_(run_settings_of(flags)) {}

  void run(const Plan& plan, const std::function<void(RunResult&)>& on_judged = nullptr) {
    for (int repeat = 1; repeat <= flags_->repeat && !interruption_.signal(); ++repeat) {
      if (repeat == 1) announce(plan);
      const Run run = run_once(plan, on_judged);
      const RunResult& result = run.result;
      const bool nothing_new = repeat > 1 && result.verdict == Verdict::pass &&
                               results_.back().verdict == Verdict::pass &&
                               result.fingerprint == results_.back().fingerprint;
      report_.write(nothing_new ? run_line(result, report_)
                                : run_summary(result, run.view, report_));
      results_.push_back(result);
    }
  }

  void say(const std::string& text) const { report_.write(text); }
  const std::vector<RunResult>& results() const { return results_; }

  /// `more` goes into the JSON document. Returns the exit code.
  int finish(const Json& more = Json::object()) {
    if (results_.size() > 1) report_.write(series_summary(results_, report_));
    if (flags_->json) {
      Json members{{"runs", encode(results_)}};
      members.update(more);
      print_json(members);
    }
    const auto any = [&](Verdict verdict) {
      return std::ranges::find(results_, verdict, &RunResult::verdict) != results_.end();
    };
    if (const auto signal = interruption_.signal()) return 128 + signal->number;
    if (any(Verdict::fail)) return kExitFail;
    return any(Verdict::inconclusive) || (any(Verdict::skipped) && !flags_->allow_skips)
               ? kExitInconclusive
               : kExitPass;
  }

 private:
  void announce(const Plan& plan) const {
    const std::string title = title_of(plan.name, plan.variant);
    report_.write(report_.paint(Style::bold, title) + "\n");
    if (!plan.description.empty()) {
      report_.write(report_.hang("  ", Style::plain, printable(trim(plan.description))));
    }
    for (const std::string& warning : plan.warnings) print_warning(warning);
  }

  Run run_once(const Plan& plan, const std::function<void(RunResult&)>& on_judged) {
    LiveView live(progress_);
    RunSettings settings = settings_;
    settings.on_progress = [&](const JobView& view, Duration time) { live.update(view, time); };
    settings.on_judged = on_judged;
    return run_plan(plan, settings, interruption_);
  }

  const RunFlags* flags_;
  Terminal progress_{STDERR_FILENO};
  Terminal report_;
  RunSettings settings_;
  Interruption interruption_;
  std::vector<RunResult> results_;
};

void compare_with(const StoredRun::Summary& stored, RunResult& result) {
  if (result.verdict != Verdict::pass && result.verdict != Verdict::fail) return;
  if (stored.fingerprint) {
    add_check(result,
              {"fingerprint", stored.fingerprint_text.value_or(*stored.fingerprint),
               result.fingerprint_text.value_or(""), stored.fingerprint == result.fingerprint});
  } else if (result.verdict == Verdict::pass) {
    result.verdict = Verdict::inconclusive;
    result.reason = "the stored run did not reach its end, so there is nothing to compare with";
  }
}

}  // namespace

int run_command(const Selection& selection, const RunFlags& flags) {
  const std::vector<Plan> plans = plans_of(selection);
  Series series(flags);
  for (const Plan& plan : plans) series.run(plan);
  return series.finish();
}

int replay_command(const std::string& run, const RunFlags& flags) {
  const StoredRun stored(run);
  const StoredRun::Summary& before = stored.summary();
  Plan plan = load_plans(stored.plan_file()).front();
  plan.variant = before.variant;
  Series series(flags);
  series.run(plan, [&](RunResult& result) { compare_with(before, result); });

  std::optional<bool> same;
  for (const RunResult& result : series.results()) {
    if (before.fingerprint && result.fingerprint) {
      same = same.value_or(true) && before.fingerprint == result.fingerprint;
    }
  }
  const std::string name = printable(stored.dir().string());
  series.say(same ? fmt::format("The job ended {} {}.\n",
                                *same ? "the same way as in" : "differently from", name)
                  : fmt::format("The job cannot be compared with {}.\n", name));
  return series.finish({{"replay", {{"of", stored.dir().string()}, {"same", encode(same)}}}});
}

}  // namespace stressrig
