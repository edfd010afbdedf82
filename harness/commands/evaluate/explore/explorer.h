#pragma once

#include "harness/commands/evaluate/explore/base_scenario.h"

namespace stressrig {

struct ExploreSettings {
  uint64_t seed = 1;
  std::optional<int64_t> count;
  std::optional<Duration> budget;
  int64_t max_faults = 1;
  /// Empty means every kind that applies to the job.
  std::vector<std::string> kinds;
  std::optional<std::string> path;
  /// The maximum number of runs to spend on shrinking each failure.
  int64_t shrink_runs = 50;
};

/// A drawn run that broke an expectation.
struct Failure {
  std::optional<std::string> dir;
  Check check;
  /// The path of the smallest scenario that broke the expectation in the same way.
  std::string scenario;
  int64_t shrink_runs = 0;
  /// False if the run limit or the time budget ran out before shrinking finished.
  bool minimal = true;

  static void fields(auto& self, auto& field) {
    field("dir", self.dir);
    field("check", self.check);
    field("scenario", self.scenario);
    field("shrink_runs", self.shrink_runs);
    field("minimal", self.minimal);
  }
};

/// Runs a scenario with random faults, and shrinks each failing scenario.
class Explorer {
 public:
  Explorer(ExploreSettings settings, RunSettings run_settings, Interruption& interruption)
      : settings_(std::move(settings)),
        run_settings_(std::move(run_settings)),
        interruption_(&interruption) {}

  std::function<void(const RunResult&)> on_run;
  std::function<void(const Failure&)> on_failure;

  /// Runs a plan unchanged. Returns false if that run does not pass, because the plan is then not a
  /// usable base. Throws InputError if the requested fault kinds do not apply to the job.
  bool add_base(const Plan& plan);
  /// Draws and runs scenarios until the count or the time budget is reached.
  void explore();

  /// The runs of the base scenarios come first.
  const std::vector<RunResult>& results() const { return results_; }
  const std::vector<Failure>& failures() const { return failures_; }
  /// The number of drawn runs that passed or failed.
  int64_t judged() const { return judged_; }

 private:
  bool out_of_time() const;
  std::vector<std::string> next_kinds(const BaseScenario& base, std::vector<std::string>& deck,
                                      Rng& rng) const;
  Run run(const Plan& plan);
  void try_scenario(const BaseScenario& base, Node scenario);
  Failure shrink_failure(const BaseScenario& base, const Plan& plan, const RunResult& result);

  ExploreSettings settings_;
  RunSettings run_settings_;
  Interruption* interruption_;
  Duration began_ = monotonic_now();
  std::vector<BaseScenario> bases_;
  std::vector<RunResult> results_;
  std::vector<Failure> failures_;
  int64_t judged_ = 0;
};

}  // namespace stressrig
