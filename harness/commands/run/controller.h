#pragma once

#include <functional>

#include "core/files.h"
#include "harness/cluster/launch/launch_settings.h"
#include "harness/commands/run/interruption.h"
#include "harness/commands/run/judge/judge.h"

namespace stressrig {

/// Where a run stores its work folder, or with `weights` its final weights, for comparison.
struct KeepOutputs {
  fs::path folder;
  bool weights = false;
};

struct RunSettings {
  fs::path out;
  /// A path on the controller's machine.
  fs::path work_parent;
  LaunchSettings launch;
  bool allow_emulation = true;
  std::optional<KeepOutputs> keep;
  /// Called often while the job runs, with the time since its launch.
  std::function<void(const JobView&, Duration)> on_progress;
  /// Called before each run of a twin.
  std::function<void()> on_twin;
  /// May add to the result before it is stored.
  std::function<void(RunResult&)> on_judged;
};

struct Run {
  RunResult result;
  JobView view;
  /// The steps that the furthest rank took, summed over all attempts.
  int64_t steps_taken = 0;
};

/// Runs one plan and stores its record. Any error in the harness makes the result inconclusive.
Run run_plan(const Plan& plan, const RunSettings& settings, Interruption& interruption);

}  // namespace stressrig
