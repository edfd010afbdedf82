#pragma once

// The processes between the files and the trainer:
//
//   trainer --get--> manager --get--> worker 0, worker 1, ...
//
// Batch N goes to worker N modulo their number, and each worker is one batch ahead. The trainer
// asks for every batch, so it meets a dead loader at its very next step, and a worker's error
// reaches it at the step that needs the batch, however far ahead the worker was.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/spawn.h"
#include "workloads/data/channel.h"

namespace stressrig::workload {

/// Reads the files of a batch into a buffer. Throws where it cannot.
using ReadBatch = std::function<void(int64_t batch, std::string& files)>;

class LoaderProcesses {
 public:
  /// Forks, and returns when all processes are ready. They serve the batches from `first` to before
  /// `end`, and touch nothing that another thread of the trainer may have held.
  LoaderProcesses(int workers, int64_t first, int64_t end, const ReadBatch& read_batch);

  /// Batches must be asked for in order. Throws LoaderLost, or a worker's error.
  void get(int64_t batch, std::string& files);

  /// Stops the processes and waits for them.
  void finish();

  /// Kills those that are left, and waits for all.
  void abandon();

 private:
  std::unique_ptr<Channel> manager_;
  std::vector<pid_t> children_;
};

}  // namespace stressrig::workload
