#pragma once

#include <set>

#include "core/rng.h"
#include "core/yaml/node.h"
#include "harness/commands/run/controller.h"

namespace stressrig {

/// A scenario to add faults to, with what a run of it has shown.
class BaseScenario {
 public:
  /// `path` is the glob for faults on the files of a user's command.
  BaseScenario(const Plan& plan, const Run& run, std::optional<std::string> path);

  /// It expects nothing, so the diagnosis is what gets tested.
  bool tests_diagnosis() const { return tests_diagnosis_; }
  /// Those that this job can take, and that something could see.
  const std::vector<std::string>& kinds() const { return kinds_; }

  /// The scenario with a new seed and a fault of each of these kinds. The same dice give the same.
  Node draw(const std::vector<std::string>& kinds, Rng& rng) const;

  /// Fills in what is expected, if that follows from the faults. Nothing if it is no valid
  /// scenario.
  std::optional<Plan> plan_of(Node scenario) const;

 private:
  Node draw_fault(const FaultKind& kind, Rng& rng) const;
  void bound_time(const Plan& plan, Duration taken);

  Node scenario_;
  DetectionSetup setting_;
  bool tests_diagnosis_;
  std::optional<std::string> path_;
  int64_t steps_ = 0;
  std::set<Role> roles_;
  std::vector<Phase> phases_;
  std::vector<std::string> kinds_;
};

}  // namespace stressrig
