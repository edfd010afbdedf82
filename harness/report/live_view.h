#pragma once

#include <map>
#include <string>

#include "harness/diagnose/detectors/job_view.h"
#include "harness/report/terminal.h"

namespace stressrig {

/// Each rank's progress while a job runs: redrawn in place on a terminal, plain lines elsewhere.
class LiveView {
 public:
  explicit LiveView(const Terminal& terminal) : terminal_(&terminal) {}
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;
  ~LiveView() { erase(); }

  /// `time` counts from the job's launch. Cheap to call often.
  void update(const JobView& view, Duration time);

 private:
  void redraw(const JobView& view);
  void print_changes(const JobView& view, Duration time);
  void erase();

  const Terminal* terminal_;
  Duration next_update_{};
  size_t lines_drawn_ = 0;
  std::map<int, std::string> printed_;
};

}  // namespace stressrig
