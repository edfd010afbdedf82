#include "harness/observe/cpu_meter.h"

#include <algorithm>

namespace stressrig {

std::optional<CpuUse> CpuMeter::measure(const Process& trainer, Duration since_launch) {
  using namespace std::chrono_literals;
  CpuUse use{.interval = monotonic_now() - measured_at_};
  if (use.interval < std::max<Duration>(std::clamp<Duration>(since_launch / 50, 200ms, 5s),
                                        10ms * std::ssize(threads_))) {
    return std::nullopt;
  }
  measured_at_ += use.interval;
  std::map<pid_t, ThreadTimes> threads;
  for (const pid_t thread : trainer.threads()) {
    const ThreadTimes now = threads[thread] = trainer.times(thread);
    const auto before = threads_.find(thread);
    if (before == threads_.end() || now.running < before->second.running) continue;
    use.running += now.running - before->second.running;
    use.queued += now.queued - before->second.queued;
  }
  threads_ = std::move(threads);
  return use.running > Duration{} ? std::optional(use) : std::nullopt;
}

}  // namespace stressrig
