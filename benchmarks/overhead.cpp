// What being watched costs a job.

#include <benchmark/benchmark.h>
#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "core/error.h"
#include "core/process.h"
#include "core/spawn.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

/// The number that the job prints last, after "result".
double result_of(Words wrapper, const Words& job, const test::Scratch& folder) {
  wrapper.insert(wrapper.end(), job.begin(), job.end());
  const Captured run = capture({.argv = wrapper, .cwd = folder.path()}, std::chrono::minutes(5));
  const size_t at = run.output.rfind("result ");
  if (run.status.failed() || at == std::string::npos) {
    throw Error("{} failed:\n{}", wrapper[0], run.errors);
  }
  return std::stod(run.output.substr(at + sizeof "result"));
}

Words watch() {
  return {test::build_dir() / "bin/stressrig", "watch", "--"};
}

/// A job that trains only during its turns. All its processes, stressrig's too, are stopped
/// between.
class Contestant {
 public:
  Contestant(Words wrapper, const Words& job) {
    wrapper.insert(wrapper.end(), job.begin(), job.end());
    const Fd output = open_file(log(), O_WRONLY | O_CREAT);
    root_ = std::make_unique<Child>(spawn(
        {.argv = wrapper, .cwd = folder_.path(), .output = output.get(), .errors = output.get()}));
    while (steps() < kWarmUpSteps) {
      if (root_->wait(100ms)) throw Error("{} failed:\n{}", wrapper[0], test::read_file(log()));
    }
    std::vector<pid_t> pids = descendants_of(root_->pid());
    pids.push_back(root_->pid());
    for (const pid_t pid : pids) {
      if (auto process = Process::find(pid)) processes_.push_back(std::move(*process));
    }
    signal_all(SIGSTOP);
    steps_at_start_ = steps();
    cpu_at_start_ = cpu();
  }

  Contestant(const Contestant&) = delete;
  Contestant& operator=(const Contestant&) = delete;

  ~Contestant() {
    signal_all(SIGCONT);
    kill(root_->pid(), SIGTERM);
    root_->wait(60s);
  }

  void take_turn() {
    signal_all(SIGCONT);
    std::this_thread::sleep_for(kTurn);
    signal_all(SIGSTOP);
  }

  /// That of all its processes, stressrig's too.
  double cpu_seconds_per_step() const {
    return seconds_of(cpu() - cpu_at_start_) / (steps() - steps_at_start_);
  }

 private:
  static constexpr double kWarmUpSteps = 10'000;
  static constexpr double kStepsPerLine = 100;
  static constexpr Duration kTurn = 250ms;

  fs::path log() const { return folder_.path() / "log"; }

  double steps() const {
    return static_cast<double>(std::ranges::count(test::read_file(log()), '\n')) * kStepsPerLine;
  }

  Duration cpu() const {
    Duration sum{};
    for (const Process& process : processes_) sum += process.stat().value_or(ProcessStat{}).cpu;
    return sum;
  }

  void signal_all(int signal) const {
    for (const Process& process : processes_) process.send_signal(signal);
  }

  test::Scratch folder_;
  std::unique_ptr<Child> root_;
  std::vector<Process> processes_;
  double steps_at_start_ = 0;
  Duration cpu_at_start_{};
};

Words python_job(const char* script) {
  const char* stack = std::getenv("STRESSRIG_TEST_STACK_TORCH");
  return {stack != nullptr ? fs::path(stack) / "bin/python3" : "python3",
          test::source_dir() / "benchmarks" / script};
}

/// A machine's speed drifts by more than is to be measured, so the two jobs take short turns.
void training_under_watch(benchmark::State& state) {
  constexpr int kTurns = 20;
  const Words job = python_job("train.py");
  while (state.KeepRunning()) {
    // In case going first matters, the two swap from one repetition to the next.
    static bool swapped = false;
    swapped = !swapped;
    Contestant first(swapped ? Words{} : watch(), job);
    Contestant second(swapped ? watch() : Words{}, job);
    for (int turn = 0; turn < kTurns; ++turn) {
      second.take_turn();
      first.take_turn();
    }
    const Contestant& bare = swapped ? first : second;
    const Contestant& watched = swapped ? second : first;
    state.counters["bare_step_us"] = 1e6 * bare.cpu_seconds_per_step();
    state.counters["ratio"] = watched.cpu_seconds_per_step() / bare.cpu_seconds_per_step();
  }
}

void tracked_collective(benchmark::State& state) {
  const test::Scratch folder;
  const Words job = python_job("collectives.py");
  while (state.KeepRunning()) {
    const double bare = result_of({}, job, folder);
    const double watched = result_of(watch(), job, folder);
    state.counters["bare_us"] = bare;
    state.counters["added_us"] = watched - bare;
    state.counters["ratio"] = watched / bare;
  }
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
    ->Repetitions(8)
    ->DisplayAggregatesOnly()
    ->Unit(benchmark::kSecond);
BENCHMARK(tracked_collective)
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
