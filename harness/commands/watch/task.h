#pragma once

#include <functional>
#include <optional>
#include <string>

#include "harness/commands/watch/gather.h"
#include "harness/commands/watch/shared_run.h"
#include "harness/commands/watch/watch.h"
#include "harness/record/run_writer.h"

namespace stressrig {

/// Returns an id for the Slurm step, if this process is one of several tasks in that step.
std::optional<std::string> default_run_id();

/// How long the recorders of a failed job have to gather their parts. Slurm sends SIGKILL after 30
/// s.
inline constexpr Duration kGatherTimeout = std::chrono::seconds(20);

/// One of the tasks that together form a run.
class Task {
 public:
  /// Creates the task's part folder, and also the run's folder if this is the first task. `origin`
  /// is the job's start time, from monotonic_now().
  Task(const fs::path& run, const std::string& plan_yaml, Duration origin);

  const fs::path& run() const { return run_; }
  const fs::path& part() const { return part_; }
  Bytes journal_cap() const;

  /// Call this once the part's files exist.
  void join();

  /// Claims `duty`, and returns true if this task is the one to perform it.
  bool takes(const std::string& duty) const { return claim(run_, named(duty)); }
  /// The number of tasks, or 1 if no launcher provides it.
  int64_t count() const { return std::max<int64_t>(label_.tasks.value_or(1), 1); }

  /// The first task to fail waits briefly for the others and gathers the existing parts, since srun
  /// may kill all tasks once that one has exited. The last task to finish gathers again.
  /// `still_here` is called after the wait. `on_gathered` is called with each result, and with true
  /// if that result has not been printed before.
  void finish(bool failed, const std::function<void()>& still_here,
              const std::function<void(const WatchResult&, bool)>& on_gathered) const;

  /// Adds a generation number, so that tasks restarted under the same run id can claim each duty
  /// again. It lists the parts.
  std::string named(const std::string& duty) const;

 private:
  fs::path run_;
  PartLabel label_;
  fs::path part_;
  Duration origin_;
};

}  // namespace stressrig
