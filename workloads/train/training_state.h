#pragma once

#include <torch/optim/adam.h>

#include <string>

namespace stressrig::workload {

/// What a rank counts as it trains.
struct Position {
  /// Also the number of the next batch.
  int64_t step = 0;
  /// The sum over the steps of this epoch.
  double loss = 0;
};

// All that a rank needs to go on exactly as it would have: its position, the random state, the
// weights and Adam's moments. libtorch's own archive names a moment by its weight's address, so its
// bytes would differ from run to run.

std::string pack_state(Position position, torch::optim::Adam& optimizer);

/// Throws if `state` has another size than this model's.
Position unpack_state(std::string_view state, torch::optim::Adam& optimizer);

}  // namespace stressrig::workload
