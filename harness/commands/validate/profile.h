#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/commands/validate/validation.h"

namespace stressrig {

/// A check of the site's own, which passes by exiting with 0.
struct CommandCheck {
  std::string name;
  std::vector<std::string> words;
  Duration timeout{};
  /// It runs at this level and above.
  Level level = Level::quick;
};

/// What a site expects of each node. Maps are by the name of a figure, in that figure's unit.
struct Profile {
  std::map<std::string, double> floors;
  std::map<std::string, std::string> versions;
  std::optional<double> gpus;
  std::optional<std::string> gpu_model;
  std::optional<double> most_rdma_errors;
  std::vector<std::string> rdma_devices;
  std::optional<std::string> nccl_transport;
  /// The share of its likes that a figure must reach. Sound GPUs are within a few percent of each
  /// other; the rest are shared with the system, and vary more.
  std::map<Rule, double> shares{{Rule::gpu, 0.85},
                                {Rule::cpu, 0.6},
                                {Rule::storage, 0.3},
                                {Rule::network, 0.6},
                                {Rule::amount, 0.95}};
  std::vector<CommandCheck> commands;
};

/// Throws InputError, with the place of the mistake.
Profile read_profile(const fs::path& file);

}  // namespace stressrig
