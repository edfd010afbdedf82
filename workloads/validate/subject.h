#pragma once

#include <c10/core/Device.h>

#include <string>

#include "workloads/checks/check.h"

namespace stressrig::workload {

/// The device that a check is of.
struct Subject {
  /// `index` is among the order's GPUs.
  explicit Subject(const CheckRequest& order, int index = 0);

  /// On a GPU its name starts with `gpu_`.
  Figure figure(const std::string& name) const;

  c10::Device device = c10::kCPU;
  std::optional<std::string> uuid;
  std::string model;
};

}  // namespace stressrig::workload
