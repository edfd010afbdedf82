#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/cluster/launch/launch_settings.h"
#include "harness/commands/validate/profile.h"

namespace stressrig {

/// Takes a line of progress.
using ProgressPrinter = std::function<void(const std::string&)>;

/// A defect on one node; or, with two, on the link between them.
struct PlantedDefect {
  Plant plant = Plant::flipped_bit;
  std::vector<std::string> nodes;
};

/// What figures are held to, beside each other.
struct PassCriteria {
  Profile profile;
  std::optional<Validation> baseline;
  /// The checks that count; none stands for all.
  std::set<std::string> only;

  /// Figures that were asked for by their own names.
  std::set<std::string> demanded;

  bool covers(const std::string& check) const { return only.empty() || only.contains(check); }
};

struct ValidationRequest {
  Level level = Level::quick;
  std::optional<Duration> duration;
  PassCriteria criteria;
  LaunchSettings launch;
  int nodes = 1;
  /// For a single node whose host name says nothing, as in a container.
  std::optional<std::string> node_name;
  std::optional<int> rounds;
  std::string scratch;
  /// A check that takes this much longer than it should has hung.
  Duration timeout = std::chrono::seconds(60);
  std::vector<PlantedDefect> planted_defects;

  bool simulated() const { return launch.local() && nodes > 1; }
};

}  // namespace stressrig
