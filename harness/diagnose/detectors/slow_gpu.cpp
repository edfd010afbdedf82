// A slow GPU does not show in host-side timings, because kernel launches are asynchronous.

#include <fmt/format.h>

#include <deque>
#include <utility>

#include "core/statistics.h"
#include "gpu/health/gpu_health.h"
#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMinThrottling = 2s;

class ThrottleDetector {
 public:
  void operator()(const DetectorContext& context) {
    const auto* gpu = raised_ ? nullptr : context.event<GpuState>();
    if (gpu == nullptr) return;
    const auto slowdown = slowdown_of(*gpu);
    if (!slowdown) return since_.reset();
    since_ = since_.value_or(context.time());
    if (context.time() < *since_ + kMinThrottling) return;
    raised_ = true;
    context.raise(Cause::straggler, printable(fmt::format("{} {}", gpu->uuid, *slowdown)));
  }

 private:
  std::optional<Duration> since_;
  bool raised_ = false;
};

constexpr size_t kStepsCompared = 9;
constexpr Duration kMinSharing = 1s;

/// Another process on the GPU may be harmless, so the rank's steps must also have slowed down.
class SharingDetector {
 public:
  void operator()(const DetectorContext& context) {
    if (raised_) return;
    if (const auto* gpu = context.event<GpuState>(); gpu != nullptr && gpu->strangers) {
      if (*gpu->strangers > 0) {
        shared_since_ = shared_since_.value_or(context.time());
      } else {
        shared_since_.reset();
        if (steps_.size() == kStepsCompared) alone_ = usual_step();
      }
    }
    const auto* step = context.event<StepReport>();
    if (step == nullptr) return;
    steps_.push_back(step->total);
    if (steps_.size() > kStepsCompared) steps_.pop_front();
    if (!alone_ || !shared_since_ || context.time() < *shared_since_ + kMinSharing ||
        usual_step() * 2 < *alone_ * 3) {
      return;
    }
    raised_ = true;
    context.raise(
        Cause::straggler,
        fmt::format("since a process outside the job started using the rank's GPU, a step takes "
                    "{:.1f} ms instead of {:.1f} ms",
                    seconds_of(usual_step()) * 1e3, seconds_of(alone_.value_or(0s)) * 1e3));
  }

 private:
  Duration usual_step() const { return median(std::vector(steps_.begin(), steps_.end())); }

  std::deque<Duration> steps_;
  std::optional<Duration> alone_;
  std::optional<Duration> shared_since_;
  bool raised_ = false;
};

}  // namespace

DetectorSpec gpu_throttle_detector() {
  return {.name = "gpu_throttle",
          .summary = "A GPU whose clock is throttled by heat or by its power supply.",
          .causes = {Cause::straggler},
          .detector = ThrottleDetector(),
          .kind = FindingKind::throttled_gpu};
}

DetectorSpec gpu_sharing_detector() {
  return {
      .name = "gpu_sharing",
      .summary = "Steps that have slowed down since another process started using the rank's GPU.",
      .causes = {Cause::straggler},
      .detector = SharingDetector(),
      .kind = FindingKind::shared_gpu};
}

}  // namespace stressrig
