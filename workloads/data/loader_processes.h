#pragma once

// The processes between the files and the trainer:
//
//   trainer --get--> manager --get--> worker 0, worker 1, ...
//
// Batch N goes to worker N modulo the number of workers, and each worker reads one batch ahead. The
// trainer requests every batch, so it notices a dead loader at its next step. A worker's error
// reaches the trainer at the step that needs the batch, however far ahead the worker was.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/spawn.h"
#include "workloads/data/channel.h"

namespace stressrig::workload {

/// Reads the files of a batch into a buffer. Throws on failure.
using ReadBatch = std::function<void(int64_t batch, std::string& files)>;

class LoaderProcesses {
 public:
  /// Forks, and returns when all processes are ready. The processes serve the batches in [first,
  /// end). They use nothing that another thread of the trainer may have held at the fork.
  LoaderProcesses(int workers, int64_t first, int64_t end, const ReadBatch& read_batch);

  /// Batches must be asked for in order. Throws LoaderLost, or a worker's error.
  void get(int64_t batch, std::string& files);

  /// Stops the processes and waits for them.
  void finish();

  /// Kills the remaining processes and reaps them all.
  void abandon();

 private:
  std::unique_ptr<Channel> manager_;
  std::vector<pid_t> children_;
};

}  // namespace stressrig::workload
