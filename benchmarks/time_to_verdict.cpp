// What the harness adds to a job that fails: two ranks, of which one is killed at step 50.

#include <benchmark/benchmark.h>

#include <csignal>

#include "core/error.h"
#include "core/spawn.h"
#include "tests/support/scratch.h"
#include "workloads/train/loopback.h"

namespace stressrig {
namespace {

constexpr Duration kTimeout = std::chrono::seconds(60);

/// With no harness and no probe. Rank 1 is killed as soon as it prints that 50 steps are done, and
/// the time runs until rank 0 has failed by itself.
Duration bare_ranks() {
  const test::Scratch work;
  Pipe output;
  const std::string port = std::to_string(workload::listen_on_loopback("127.0.0.1", 0).port);
  const auto start = [&](const std::string& rank, int stream) {
    return spawn({.argv = {test::build_dir() / "bin/stressrig-workload", "--epochs=4",
                           "--steps-per-epoch=50", "--work-dir", work.path()},
                  .env = {{"RANK", rank}, {"WORLD_SIZE", "2"}, {"MASTER_PORT", port}},
                  .output = stream});
  };
  const Duration began = monotonic_now();
  Child survivor(start("0", -1));
  const Child victim(start("1", output.writer.get()));
  output.writer.close();
  for (std::string printed; printed.find("epoch 1/") == std::string::npos;) {
    if (read_some(output.reader.get(), printed) == ReadState::ended) {
      throw Error("rank 1 did not reach step 50");
    }
  }
  kill(victim.pid(), SIGKILL);
  if (survivor.wait(kTimeout).value_or(ExitStatus{}).code != 1) throw Error("rank 0 did not fail");
  return monotonic_now() - began;
}

/// The whole command, with its record written and the host cleaned up.
Duration under_stressrig() {
  const test::Scratch work;
  const fs::path scenario = work.write("kill.yaml", R"(
workload: {epochs: 4, steps_per_epoch: 50}
faults: [{kind: kill, target: {rank: 1}, at: {step: 50}}]
expect: {diagnosis: {cause: process_killed, rank: 1}}
)");
  const Duration began = monotonic_now();
  const Captured run = capture(
      {.argv = {test::build_dir() / "bin/stressrig", "run", scenario, "--out", work.path()}},
      kTimeout);
  if (run.status.failed()) throw Error("the scenario did not pass:\n{}{}", run.errors, run.output);
  return monotonic_now() - began;
}

void kill_at_step_50(benchmark::State& state) {
  Duration bare{};
  Duration harnessed{};
  // In turns, so that both meet the same load on the machine.
  while (state.KeepRunning()) {
    bare += bare_ranks();
    const Duration time = under_stressrig();
    harnessed += time;
    state.SetIterationTime(seconds_of(time));
  }
  state.counters["bare_s"] =
      benchmark::Counter(seconds_of(bare), benchmark::Counter::kAvgIterations);
  state.counters["ratio"] = seconds_of(harnessed) / seconds_of(bare);
}

BENCHMARK(kill_at_step_50)
    ->UseManualTime()
    ->Iterations(4)
    ->Repetitions(5)
    ->DisplayAggregatesOnly()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stressrig
