// What being watched costs a job. Each job times itself, in turns with and without stressrig.

#include <benchmark/benchmark.h>

#include <cstdlib>

#include "core/error.h"
#include "core/spawn.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

using Words = std::vector<std::string>;

/// The number that the job prints last, after "result".
double result_of(Words wrapper, const Words& job, const test::Scratch& folder) {
  wrapper.insert(wrapper.end(), job.begin(), job.end());
  const Captured run =
      capture({.argv = wrapper, .env = {{"GLOO_SOCKET_IFNAME", "lo"}}, .cwd = folder.path()},
              std::chrono::minutes(5));
  const size_t at = run.output.rfind("result ");
  if (run.status.failed() || at == std::string::npos)
    throw Error("{} failed:\n{}", wrapper[0], run.errors);
  return std::stod(run.output.substr(at + sizeof "result"));
}

Words watch() {
  return {test::build_dir() / "bin/stressrig", "watch", "--"};
}

void training_under_watch(benchmark::State& state) {
  const char* stack = std::getenv("STRESSRIG_TEST_STACK_TORCH");
  const auto torchrun =
      stack != nullptr ? fs::path(stack) / "bin/torchrun" : find_in_path("torchrun");
  if (!torchrun) return state.SkipWithError("torchrun is not in PATH");
  const test::Scratch folder;
  const Words job{*torchrun,
                  "--nproc-per-node=2",
                  "--rdzv-backend=c10d",
                  "--rdzv-endpoint=127.0.0.1:0",
                  "--local-addr=127.0.0.1",
                  test::source_dir() / "benchmarks/train.py"};
  double bare = 0;
  double watched = 0;
  while (state.KeepRunning()) {
    // In this order a drift in the machine's speed cancels out.
    bare = result_of({}, job, folder);
    watched = result_of(watch(), job, folder) + result_of(watch(), job, folder);
    bare += result_of({}, job, folder);
  }
  state.counters["bare_step_ms"] = 2000 / bare;
  state.counters["ratio"] = watched / bare;
}

void hooked_read(benchmark::State& state) {
  const test::Scratch folder;
  const Words job{test::build_dir() / "benchmarks/read-loop",
                  folder.write("data", std::string(size_t{1} << 20, 'x'))};
  while (state.KeepRunning()) {
    const double bare = result_of({}, job, folder);
    state.counters["bare_ns"] = bare;
    state.counters["ratio"] = result_of(watch(), job, folder) / bare;
    if (find_in_path("fiu-run")) {
      state.counters["fiu_ratio"] = result_of({"fiu-run", "-x", "-f", ""}, job, folder) / bare;
    } else {
      state.SetLabel("no fiu-run to compare with; it is in Debian's fiu-utils");
    }
  }
}

BENCHMARK(training_under_watch)
    ->Iterations(1)
    ->Repetitions(7)
    ->DisplayAggregatesOnly()
    ->Unit(benchmark::kSecond);
BENCHMARK(hooked_read)
    ->Iterations(1)
    ->Repetitions(15)
    ->DisplayAggregatesOnly()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stressrig
