#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/host_features.h"

namespace stressrig {

/// A node, as environment.json and `doctor` show it.
struct HostReport {
  std::string node;
  std::string stressrig;
  std::string kernel;
  std::string architecture;
  int cpus = 0;
  std::optional<std::string> gpu_driver;
  Bytes available_memory;
  /// Free space on the file system of the work folder.
  Bytes available_disk;
  /// Not probed under `watch`.
  HostFeatures features;
  /// Why the job cannot run here, if it cannot.
  std::optional<std::string> no_workload;
  /// What the workload reported about itself: `torch`, `cuda`, `nccl`, `gpus`.
  std::map<std::string, std::string> workload;
  /// Set only in a multi-node job.
  std::vector<std::string> addresses;
  std::optional<std::string> slurm_job;

  static void fields(auto& self, auto& field) {
    field("node", self.node);
    field("stressrig", self.stressrig);
    field("kernel", self.kernel);
    field("architecture", self.architecture);
    field("cpus", self.cpus);
    field("gpu_driver", self.gpu_driver);
    field("available_memory_bytes", self.available_memory);
    field("available_disk_bytes", self.available_disk);
    field("features", self.features);
    field("no_workload", self.no_workload);
    field("workload", self.workload);
    field.unless("addresses", self.addresses, {});
    field.unless("slurm_job", self.slurm_job, std::nullopt);
  }
};

}  // namespace stressrig
