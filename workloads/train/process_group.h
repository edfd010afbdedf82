#pragma once

#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "workloads/train/placement.h"

namespace stressrig::workload {

/// The c10d process group of all the job's ranks.
class Group {
 public:
  /// Performs the rendezvous with the other ranks.
  Group(const World& world, const Placement& placement);

  const c10::intrusive_ptr<c10d::ProcessGroup>& c10d() const { return group_; }
  /// A collective that returns the minimum of `own` over all ranks.
  int64_t lowest(int64_t own) const;
  /// Waits until no rank needs this one any more.
  void finish() const;

 private:
  World world_;
  at::TensorOptions device_;
  c10::intrusive_ptr<c10d::Store> store_;
  c10::intrusive_ptr<c10d::ProcessGroup> group_;
};

}  // namespace stressrig::workload
