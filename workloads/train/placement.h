#pragma once

#include <cstdint>
#include <string>

#include "core/named_enum.h"

namespace stressrig::workload {

/// This process's place in the job, from torchrun's environment variables. Without them the process
/// trains alone.
struct World {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;
  std::string master_address = "127.0.0.1";
  int master_port = 0;
  /// The launcher serves the store, as torchrun does, so rank 0 must not.
  bool launcher_has_store = false;
  /// The launcher's restart count. It prefixes store keys, because the launcher's store survives
  /// restarts.
  std::string attempt = "0";

  static World from_environment();
};

STRESSRIG_NAMED_ENUM(Backend, gloo, nccl)

struct Placement {
  /// The index of this rank's GPU, or -1 for the CPU.
  int gpu = -1;
  Backend backend = Backend::gloo;
};

/// `device` is auto, cpu or cuda. NCCL refuses two ranks on one GPU, so ranks that share a GPU use
/// Gloo.
Placement place(const std::string& device, const World& world, int usable_gpus);

}  // namespace stressrig::workload
