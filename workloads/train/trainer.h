#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/files.h"
#include "core/units.h"
#include "workloads/data/dataset.h"
#include "workloads/train/checkpoints.h"
#include "workloads/train/placement.h"

namespace stressrig::workload {

struct TrainOptions {
  std::string model = "mlp";
  int64_t width = 256;
  int64_t epochs = 3;
  int64_t steps_per_epoch = 10;
  Duration step_time{};
  CheckpointOptions checkpoint;
  int threads = 1;
  std::string device = "auto";
  uint64_t seed = 1;
  /// The folder for the data set and for each rank's metrics and checkpoints.
  fs::path work_dir;
  DataOptions data;
};

/// Trains this rank from its checkpoint, if it has one, to the end. Throws what libtorch, the
/// network or the loader throws.
void train(const TrainOptions& options, const World& world);

/// The versions in this build, and the number of GPUs that it can use.
std::map<std::string, std::string> describe_build();

}  // namespace stressrig::workload
