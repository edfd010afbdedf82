#pragma once

#include <functional>

#include "core/files.h"
#include "harness/judge/judge.h"
#include "harness/run/interruption.h"

namespace stressrig {

struct RunSettings {
  fs::path out;
  fs::path work_parent;
  bool allow_emulation = true;
  /// Called often while the job runs, with the time since its launch.
  std::function<void(const JobView&, Duration)> on_progress;
  /// May add to the result before it is stored.
  std::function<void(RunResult&)> on_judged;
};

struct Run {
  RunResult result;
  JobView view;
};

/// Runs one plan and stores its record. Whatever goes wrong makes the result inconclusive.
Run run_plan(const Plan& plan, const RunSettings& settings, Interruption& interruption);

}  // namespace stressrig
