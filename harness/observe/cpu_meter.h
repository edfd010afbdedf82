#pragma once

#include <map>

#include "core/process.h"
#include "harness/model/observation.h"

namespace stressrig {

/// Sums the kernel scheduler's running and queued times over a trainer's threads.
class CpuMeter {
 public:
  /// Returns a report if one is due. A measurement reads one file per thread, so the interval grows
  /// with the number of threads.
  std::optional<CpuUse> measure(const Process& trainer, Duration since_launch);

 private:
  std::map<pid_t, ThreadTimes> threads_;
  Duration measured_at_{};
};

}  // namespace stressrig
