#pragma once

#include <deque>
#include <list>
#include <map>

#include "harness/model/observation.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Measures what one rank does while it finishes no step. A rank that keeps pace costs nothing.
class ActivityMeter {
 public:
  /// Call it at every look. While `held`, stressrig itself keeps a rank waiting, and time stands.
  /// `printed` steps come many at once.
  void follow(int64_t step, bool printed, bool held);
  /// A report, if one is due.
  std::optional<Activity> measure(int rank, const std::list<JobProcess>& members,
                                  const probe::StepTiming& timing);

 private:
  struct Counters {
    Duration cpu{};
    int64_t io_bytes = 0;
  };

  void add_processes(int rank, const std::list<JobProcess>& members, Activity& activity);

  std::optional<int64_t> step_;
  Duration looked_at_{};
  Duration still_{};
  std::deque<Duration> recent_steps_;
  /// What `still_`, the rank's moves and its processes' counters were at the last measurement.
  std::optional<Duration> measured_at_;
  int64_t moves_ = 0;
  std::map<pid_t, Counters> counters_;
};

}  // namespace stressrig
