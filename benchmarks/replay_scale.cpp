// The diagnosis of a job of 16,384 ranks from its written journal, against a tenth of the ranks.

#include <benchmark/benchmark.h>

#include <csignal>
#include <fstream>

#include "benchmarks/cost.h"
#include "core/json.h"
#include "harness/diagnose/replay.h"
#include "harness/record/file_names.h"
#include "harness/record/stored_run.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr int kNodeSize = 8;
constexpr int kCulprit = 1001;
constexpr int kSteps = 10;

enum class Trouble : uint8_t { hang, death, sigterm };

/// Each step has a collective within the node and one across the nodes, on NCCL.
class JournalWriter {
 public:
  JournalWriter(const fs::path& file, int ranks) : file_(file), ranks_(ranks) {
    for_all([](int rank) { return ProcessStart{.pid = 100 + rank}; });
    for_all([&](int) { return JobNote{"world_size", std::to_string(ranks)}; });
    for (int step = 1; step <= kSteps; ++step) {
      for_all([&](int rank) {
        return StepReport{.step = step,
                          .total = 100ms,
                          .waiting = 50ms,
                          .collectives = 2,
                          .groups = {{node_group(rank), 1}, {rail_group(rank), 1}},
                          .enqueued = true};
      });
    }
  }

  void end_in(Trouble trouble) {
    if (trouble == Trouble::death) write(kCulprit, exit_of(kCulprit, {.signal = Signal{SIGKILL}}));
    for_all([&](int rank) { return history_of(rank); });
    if (trouble == Trouble::sigterm) {
      return for_all([](int rank) { return exit_of(rank, {.signal = Signal{SIGTERM}}); });
    }
    for (Duration still = 600ms; trouble == Trouble::hang && still <= 2s; still += 200ms) {
      for_all([&](int rank) {
        return Activity{.step = kSteps,
                        .still = still,
                        .usual_step = 100ms,
                        .interval = 200ms,
                        .thread = TrainingThread{rank == kCulprit ? ThreadState::blocked
                                                                  : ThreadState::running}};
      });
    }
    for (int rank = 0; rank < ranks_; ++rank) {
      if (rank == kCulprit) continue;
      write(rank, LogLine{trouble == Trouble::hang
                              ? "Timed out waiting 600000ms for recv operation to complete"
                              : "Connection closed by peer [10.0.0.1]:4711"});
      write(rank, exit_of(rank, {.code = 1}));
    }
  }

 private:
  static std::string node_group(int rank) { return fmt::format("n{}", rank / kNodeSize); }
  static std::string rail_group(int rank) { return fmt::format("r{}", rank % kNodeSize); }

  static ProcessExit exit_of(int rank, ExitStatus status) {
    return {.pid = 100 + rank, .status = status};
  }

  /// As long as the probe keeps.
  OperationHistory history_of(int rank) const {
    const int first = rank - (rank % kNodeSize);
    const int64_t issued = rank == kCulprit ? 200 : 201;
    OperationHistory history{
        .groups = {{node_group(rank), "tensor", fmt::format("{}-{}", first, first + kNodeSize - 1),
                    issued, true},
                   {rail_group(rank), "data",
                    fmt::format("{}-{}/{}", rank % kNodeSize, ranks_ - 1, kNodeSize), issued,
                    true}},
        .forms = {{0, "all_reduce", "4096 Float"}, {1, "all_reduce", "65536 Float"}}};
    for (int i = 0; i < 256; ++i) history.recent.push_back(i % 2);
    return history;
  }

  void for_all(const auto& event_of) {
    now_ += 100ms;
    for (int rank = 0; rank < ranks_; ++rank) write(rank, event_of(rank));
  }

  void write(int rank, Event event) {
    file_ << json_text(encode(Observation{seq_++, now_ += Duration{1}, node_group(rank), rank,
                                          std::move(event)}))
          << '\n';
  }

  std::ofstream file_;
  int ranks_;
  int64_t seq_ = 0;
  Duration now_{};
};

bool is_right(const std::optional<Diagnosis>& diagnosis, Trouble trouble) {
  if (!diagnosis) return false;
  if (trouble == Trouble::sigterm) return diagnosis->cause == Cause::preemption;
  return diagnosis->ranks == std::vector{kCulprit} &&
         diagnosis->cause == (trouble == Trouble::hang ? Cause::hang : Cause::process_killed);
}

/// In a child, so that its peak memory can be measured.
Cost replay_of(int ranks, Trouble trouble) {
  const test::Scratch run;
  run.write(kResultFile, json_text(encode(RunResult{})));
  JournalWriter(run.path() / kObservationsFile, ranks).end_in(trouble);
  return cost_of_child("the replay", [&] {
    return fork_into(
        [&] {
          const History history = replay({{}, [&](const ObservationHandler& take) {
                                            StoredRun(run.path()).read_observations(take);
                                          }});
          return is_right(describe_job(history, Explain::last_failure).diagnosis, trouble) ? 0 : 1;
        },
        {});
  });
}

void replay_journal(benchmark::State& state, Trouble trouble) {
  while (state.KeepRunning()) {
    const Cost tenth = replay_of(1640, trouble);
    const Cost whole = replay_of(16'384, trouble);
    state.SetIterationTime(whole.seconds);
    state.counters["peak_MiB"] = whole.peak_mib;
    state.counters["time_over_a_tenth"] = whole.seconds / tenth.seconds;
  }
}

void replay_hang(benchmark::State& state) {
  replay_journal(state, Trouble::hang);
}

void replay_death(benchmark::State& state) {
  replay_journal(state, Trouble::death);
}

void replay_sigterm(benchmark::State& state) {
  replay_journal(state, Trouble::sigterm);
}

BENCHMARK(replay_hang)->UseManualTime()->Iterations(1)->Repetitions(3)->Unit(benchmark::kSecond);
BENCHMARK(replay_death)->UseManualTime()->Iterations(1)->Repetitions(3)->Unit(benchmark::kSecond);
BENCHMARK(replay_sigterm)->UseManualTime()->Iterations(1)->Repetitions(3)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace stressrig
