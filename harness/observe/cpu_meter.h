#pragma once

#include <map>

#include "core/process.h"
#include "harness/model/observation.h"

namespace stressrig {

/// Adds up what the scheduler counts for each thread of a trainer.
class CpuMeter {
 public:
  /// A report, if one is due. It reads a file for each thread, so with many it is due less often.
  std::optional<CpuUse> measure(const Process& trainer, Duration since_launch);

 private:
  std::map<pid_t, ThreadTimes> threads_;
  Duration measured_at_{};
};

}  // namespace stressrig
