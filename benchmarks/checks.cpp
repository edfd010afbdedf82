// The checks of `validate`, each in turns with what it is measured against.

#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <benchmark/benchmark.h>
#include <re2/re2.h>

#include "core/files.h"
#include "core/spawn.h"
#include "gpu/device.h"
#include "workloads/checks/device_memory.h"
#include "workloads/checks/host_memory.h"
#include "workloads/checks/processor.h"
#include "workloads/train/gpu.h"
#include "workloads/validate/products.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

void report(benchmark::State& state, double ours, const char* peer, double theirs) {
  state.counters["ours"] = ours;
  state.counters[peer] = theirs;
  state.counters["ratio"] = ours / theirs;
}

/// In GB/s. Both count the bytes written and those read, with a thread on each CPU.
void host_memory(benchmark::State& state) {
  if (!find_in_path("stressapptest")) return state.SkipWithError("stressapptest is not in PATH");
  while (state.KeepRunning()) {
    const Captured peer = capture({.argv = {"stressapptest", "-M", "2048", "-s", "5", "-m",
                                            std::to_string(usable_processors().size())}},
                                  2min);
    double mebibytes = 0;
    if (!RE2::PartialMatch(peer.output, R"(Memory Copy: \S+ at ([\d.]+)MB/s)", &mebibytes)) {
      throw Error("stressapptest gave no rate");
    }
    const Figure ours =
        check_host_memory({.check = "host_memory", .duration = 5s, .size = kGiB * 2});
    report(state, ours.value.value_or(0), "stressapptest",
           mebibytes * static_cast<double>(kMiB.count) / 1e9);
  }
}

/// In GFLOP/s, at the sizes of `--level standard`. On a GPU torch::mm is one call of cuBLAS.
void products(benchmark::State& state, bool on_gpu, workload::Precision precision, int64_t side) {
  if (on_gpu && workload::usable_gpus() == 0) return state.SkipWithError("there is no GPU");
  workload::Products verified(on_gpu ? at::kCUDA : at::kCPU, precision, side);
  at::Tensor result = at::empty({side, side}, verified.right().options());
  const int at_once = on_gpu ? 16 : 2;
  while (state.KeepRunning()) {
    Duration ours{};
    Duration theirs{};
    double operations = 0;
    while (ours < 1s) {
      const Duration began = monotonic_now();
      for (int i = 0; i < at_once; ++i) at::mm_out(result, verified.left(), verified.right());
      benchmark::DoNotOptimize(result[0][0].item());
      const Duration between = monotonic_now();
      verified.run(at_once);
      ours += monotonic_now() - between;
      theirs += between - began;
      operations += verified.operations_each() * at_once;
    }
    report(state, giga_per_second(operations, ours), "mm", giga_per_second(operations, theirs));
  }
}

/// In GB/s. A copy reads and writes each byte.
double copy_rate() {
  const gpu::Device device(0);
  const Bytes size = device.free_memory() / 4;
  const gpu::Buffer from(device, size);
  const gpu::Buffer to(device, size);
  constexpr int kCopies = 20;
  from.copy_to(to);
  device.synchronise();
  const Duration began = monotonic_now();
  for (int i = 0; i < kCopies; ++i) from.copy_to(to);
  device.synchronise();
  return giga_per_second(2.0 * kCopies * static_cast<double>(size.count), monotonic_now() - began);
}

void gpu_memory(benchmark::State& state) {
  if (const auto why = gpu::no_kernels()) return state.SkipWithError(why->c_str());
  while (state.KeepRunning()) {
    const double theirs = copy_rate();
    const Figure ours = check_device_memory(
        {.check = "device_memory", .gpus = gpu::visible_uuids(), .duration = 1s});
    report(state, ours.value.value_or(0), "copy", theirs);
  }
}

#define IN_TURNS(repetitions) \
  Iterations(1)->Repetitions(repetitions)->DisplayAggregatesOnly()->Unit(benchmark::kSecond)
using enum workload::Precision;
BENCHMARK(host_memory)->IN_TURNS(5);
BENCHMARK_CAPTURE(products, fp32, false, fp32, 1024)->IN_TURNS(9);
BENCHMARK_CAPTURE(products, bf16, false, bf16, has_bf16() ? 1024 : 512)->IN_TURNS(9);
BENCHMARK_CAPTURE(products, gpu_fp32, true, fp32, 8192)->IN_TURNS(3);
BENCHMARK_CAPTURE(products, gpu_tf32, true, tf32, 8192)->IN_TURNS(3);
BENCHMARK_CAPTURE(products, gpu_bf16, true, bf16, 8192)->IN_TURNS(3);
BENCHMARK(gpu_memory)->IN_TURNS(3);

}  // namespace
}  // namespace stressrig
