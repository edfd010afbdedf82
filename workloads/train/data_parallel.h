#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

#include "workloads/train/placement.h"

namespace stressrig::workload {

/// Averages gradients over all ranks during the backward pass, as DistributedDataParallel does.
/// This and Group are the adapters to c10d, whose interfaces change between versions of torch.
class DataParallel {
 public:
  /// Joins the process group. All ranks must start with equal `parameters`.
  DataParallel(const World& world, const Placement& placement,
               const std::vector<at::Tensor>& parameters);
  DataParallel(const DataParallel&) = delete;
  DataParallel& operator=(const DataParallel&) = delete;
  ~DataParallel();

  void before_forward();
  void before_backward();

  /// A collective that returns the minimum of `own` over all ranks.
  int64_t lowest(int64_t own);

  /// False if the ranks do not use NCCL.
  bool abort_nccl();

  /// Waits until no rank needs this one any more.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stressrig::workload
