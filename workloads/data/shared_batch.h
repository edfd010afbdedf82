#pragma once

#include <deque>
#include <string>

#include "core/fd.h"

namespace stressrig::workload {

/// Hands batches from a worker to the trainer in /dev/shm, as PyTorch's DataLoader does. The files
/// have no names, so a killed job leaves none behind.
class SharedBatches {
 public:
  /// In the worker: moves `batch` to shared memory, and replaces it with a ticket, which is a /proc
  /// path to the data.
  void put(std::string& batch);
  /// In the trainer: replaces `ticket` with the batch that it refers to.
  static void take(std::string& ticket);

 private:
  /// A worker is never more than two batches ahead of the one that the trainer is taking.
  std::deque<Fd> held_;
};

}  // namespace stressrig::workload
