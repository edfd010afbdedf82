// `explain` on the flight-recorder dumps of a hung job of 16,384 ranks, against a tenth of them.

#include <benchmark/benchmark.h>

#include "benchmarks/cost.h"
#include "core/error.h"
#include "tests/support/dumps.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

constexpr int kTensorRanks = 8;
constexpr int kStuckRank = 1001;

/// Each step has a collective within the node and one across the nodes. One rank stops, so its node
/// waits for it, and all other ranks wait for that node. Each dump has about 20 entries.
Cost explain_hang_of(int ranks) {
  const auto nodes = static_cast<size_t>(ranks / kTensorRanks);
  std::vector<test::DumpWriter::Group> groups(nodes, {"tensor"});
  groups.resize(nodes + kTensorRanks, {"data"});
  const auto node_of = [](int rank) { return static_cast<size_t>(rank / kTensorRanks); };
  const auto rail_of = [&](int rank) { return nodes + static_cast<size_t>(rank % kTensorRanks); };
  for (int rank = 0; rank < ranks; ++rank) {
    for (const size_t group : {node_of(rank), rail_of(rank)}) groups[group].members.push_back(rank);
  }
  const test::Scratch folder;
  for (int rank = 0; rank < ranks; ++rank) {
    test::DumpWriter writer(groups, rank);
    for (int step = 0; step < 9; ++step) writer.collective(node_of(rank)).collective(rail_of(rank));
    if (node_of(rank) == node_of(kStuckRank)) writer.stuck();
    if (rank != kStuckRank) writer.collective(node_of(rank)).stuck().collective(rail_of(rank));
    folder.write(fmt::format("dumps/trace_{}", rank), writer.json());
  }
  const fs::path output = folder.path() / "output";
  const Cost cost =
      cost_of({test::build_dir() / "bin/stressrig", "explain", folder.path() / "dumps"}, output);
  if (!test::read_file(output).starts_with(fmt::format("Likely: hang on rank {}\n", kStuckRank))) {
    throw Error("explain missed the culprit");
  }
  return cost;
}

void explain_dumps(benchmark::State& state) {
  while (state.KeepRunning()) {
    const Cost tenth = explain_hang_of(1640);
    const Cost whole = explain_hang_of(16'384);
    state.SetIterationTime(whole.seconds);
    state.counters["peak_MiB"] = whole.peak_mib;
    state.counters["time_over_a_tenth"] = whole.seconds / tenth.seconds;
  }
}

BENCHMARK(explain_dumps)
    ->UseManualTime()
    ->Iterations(1)
    ->Repetitions(3)
    ->DisplayAggregatesOnly()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace stressrig
