// Detects a trainer that waits for data while its rank's processes wait for file reads. If every
// rank does so from the start, that is normal for the job and produces only a notice.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

/// Loader workers deliver in bursts, so steps are judged in blocks. One long read affects at most
/// two blocks, so three in a row must be slow.
constexpr size_t kBlock = 8;
constexpr size_t kBlocks = 3;
constexpr Duration kMinWait = std::chrono::milliseconds(2);
/// A finding needs a wait this many times longer than on another rank, or earlier on this one.
constexpr int kTimesLonger = 3;

struct Block {
  Duration data{};
  Duration reading{};
  Duration queued{};
  Duration rest{};

  bool starved() const {
    // On a busy machine, waiting for a CPU also slows a loader's reads. Storage is not the cause
    // then.
    return data >= kMinWait * kBlock && data * 2 >= rest && reading * 2 >= data &&
           queued * 3 < data;
  }
};

class SlowStorageDetector {
 public:
  void operator()(const DetectorContext& context) {
    const auto* report = context.event<StepReport>();
    if (report == nullptr) return;
    State& state = ranks_[context.number()];
    state.steps.push_back(*report);
    if (state.steps.size() > kBlock * kBlocks) state.steps.pop_front();
    if (state.raised || state.steps.size() < kBlock * 2) return;
    state.latest = block_of(state, state.steps.size() - kBlock).data;
    state.least = std::min(state.least, *state.latest);
    if (state.steps.size() == kBlock * kBlocks) judge(state, context);
  }

 private:
  struct State {
    std::deque<StepReport> steps;
    /// The wait for data in the latest block, and the shortest such wait so far.
    std::optional<Duration> latest;
    Duration least = Duration::max();
    bool noticed = false;
    bool raised = false;
  };

  static Block block_of(const State& state, size_t first) {
    Block block;
    for (size_t i = first; i < first + kBlock; ++i) {
      const StepReport& step = state.steps[i];
      block = {block.data + step.data, block.reading + step.reading, block.queued + step.queued,
               block.rest + step.own() - step.data};
    }
    return block;
  }

  void judge(State& state, const DetectorContext& context) const {
    Block last;
    for (size_t first = 0; first < state.steps.size(); first += kBlock) {
      last = block_of(state, first);
      if (!last.starved()) return;
    }
    Duration usual = state.least;
    for (const auto& [rank, other] : ranks_) usual = std::min(usual, other.latest.value_or(usual));
    const auto a_step = [](Duration block) {
      return fmt::format("{:.3g} ms", seconds_of(block) * 1e3 / kBlock);
    };
    const std::string evidence = fmt::format(
        "the rank waits {} per step for data, while its processes spend {} reading files",
        a_step(last.data), a_step(last.reading));
    if (last.data >= usual * kTimesLonger) {
      context.raise(Cause::storage_error,
                    fmt::format("{}; the usual wait is {}", evidence, a_step(usual)));
      state.raised = true;
    } else if (!std::exchange(state.noticed, true)) {
      context.notice(Cause::storage_error, evidence);
    }
  }

  std::map<std::optional<int>, State> ranks_;
};

}  // namespace

DetectorSpec slow_storage_detector() {
  return {.name = "slow_storage",
          .summary = "A rank that waits for data because file reads have become slow.",
          .causes = {Cause::storage_error},
          .detector = SlowStorageDetector(),
          .whole_job = true,
          .kind = FindingKind::slow_storage};
}

}  // namespace stressrig
