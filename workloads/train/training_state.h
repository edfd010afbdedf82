#pragma once

#include <torch/optim/adam.h>

#include <string>

namespace stressrig::workload {

/// A rank's progress through training.
struct Position {
  /// The number of finished steps, which is also the index of the next batch.
  int64_t step = 0;
  /// The sum of the losses of this epoch's steps.
  double loss = 0;
};

// Serialises everything that a rank needs to resume exactly: its position, the random state, the
// weights and Adam's moments. libtorch's own archive keys each moment by its weight's address, so
// the archive's bytes would differ from run to run.

std::string pack_state(Position position, torch::optim::Adam& optimizer);

/// Throws if the size of `state` does not match this model.
Position unpack_state(std::string_view state, torch::optim::Adam& optimizer);

}  // namespace stressrig::workload
