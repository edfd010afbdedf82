#pragma once

#include <functional>
#include <optional>
#include <string>

#include "harness/commands/watch/gather.h"
#include "harness/commands/watch/shared_run.h"
#include "harness/commands/watch/watch.h"
#include "harness/record/run_writer.h"

namespace stressrig {

/// That of the Slurm step, if this is one of several tasks in it.
std::optional<std::string> default_run_id();

/// For the recorders of a failed job to gather their parts. Slurm's SIGKILL comes after 30 s.
inline constexpr Duration kGatherTimeout = std::chrono::seconds(20);

/// One of the tasks that make a run together.
class Task {
 public:
  /// Makes its part's folder, and the run's if it is the first. `origin` is when the job began, by
  /// monotonic_now().
  Task(const fs::path& run, const std::string& plan_yaml, Duration origin);

  const fs::path& run() const { return run_; }
  const fs::path& part() const { return part_; }
  Bytes journal_cap() const;

  /// Once the part's files are there.
  void join();

  /// Whether this task is the one to do it.
  bool takes(const std::string& duty) const { return claim(run_, named(duty)); }

  /// The first task to fail waits a moment for the others and gathers what is there, since srun
  /// may kill them all once it has gone. The last to end gathers again. `still_here` is called
  /// after that wait, and `on_gathered` with each result and whether it is news.
  void finish(bool failed, const std::function<void()>& still_here,
              const std::function<void(const WatchResult&, bool)>& on_gathered) const;

 private:
  /// Tasks that are started again under one id have all duties anew.
  std::string named(const std::string& duty) const;

  fs::path run_;
  PartLabel label_;
  fs::path part_;
  Duration origin_;
};

}  // namespace stressrig
