#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "gpu/nvml.h"
#include "harness/model/observation.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Follows the GPU that one rank uses.
class GpuMeter {
 public:
  explicit GpuMeter(const std::string& uuid) : sensor_(uuid) {}

  /// Its Xids and then its state, if a reading is due or `at_once`. `age` is the job's.
  std::vector<Event> measure(int rank, const std::list<JobProcess>& members, Duration age,
                             bool at_once);

  /// Whether any kernel ran on it in the driver's last period of sampling.
  std::optional<bool> busy() const;

  // As last measured: what the rank holds, and the most that it could.
  std::optional<Bytes> own() const { return latest_.own; }
  std::optional<Bytes> ceiling() const;

 private:
  void share_out(int rank, const std::list<JobProcess>& members);

  gpu::Sensor sensor_;
  GpuState latest_;
  Duration next_{};
  /// NVML has named one of the rank's processes, so its ids are this namespace's.
  bool knows_pids_ = false;
};

}  // namespace stressrig
