#pragma once

#include "harness/commands/evaluate/explore/base_scenario.h"

namespace stressrig {

struct ExploreSettings {
  uint64_t seed = 1;
  std::optional<int64_t> count;
  std::optional<Duration> budget;
  int64_t most_faults = 1;
  /// Empty for all that the job can take.
  std::vector<std::string> kinds;
  std::optional<std::string> path;
  /// For each failure.
  int64_t shrink_runs = 50;
};

/// A drawn run that broke an expectation.
struct Failure {
  std::optional<std::string> dir;
  Check check;
  /// The smallest scenario that broke it in the same way.
  std::string scenario;
  int64_t shrink_runs = 0;
  /// False if a budget ran out first.
  bool minimal = true;

  static void fields(auto& self, auto& field) {
    field("dir", self.dir);
    field("check", self.check);
    field("scenario", self.scenario);
    field("shrink_runs", self.shrink_runs);
    field("minimal", self.minimal);
  }
};

/// Runs a scenario with random faults, and shrinks what breaks.
class Explorer {
 public:
  Explorer(ExploreSettings settings, RunSettings run_settings, Interruption& interruption)
      : settings_(std::move(settings)),
        run_settings_(std::move(run_settings)),
        interruption_(&interruption) {}

  std::function<void(const RunResult&)> on_run;
  std::function<void(const Failure&)> on_failure;

  /// Runs a plan as it is. False if that does not pass, and so is nothing to build on.
  bool add_base(const Plan& plan);
  /// Throws InputError if a base cannot take the kinds that were asked for.
  void explore();

  /// The bases' runs come first.
  const std::vector<RunResult>& results() const { return results_; }
  const std::vector<Failure>& failures() const { return failures_; }
  /// Drawn runs that passed or failed.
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
