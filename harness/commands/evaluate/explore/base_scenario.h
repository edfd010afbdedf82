#pragma once

#include <set>

#include "core/rng.h"
#include "core/yaml/node.h"
#include "harness/commands/run/controller.h"

namespace stressrig {

/// A scenario to add faults to, and what one run of it showed about the job.
class BaseScenario {
 public:
  /// `path` is the glob for faults on the files of a user's command.
  BaseScenario(const Plan& plan, const Run& run, std::optional<std::string> path);

  /// True if the scenario has no expectations. The diagnosis is then tested instead.
  bool tests_diagnosis() const { return tests_diagnosis_; }
  /// The fault kinds that apply to this job and have an observable effect.
  const std::vector<std::string>& kinds() const { return kinds_; }

  /// Returns the scenario with a new seed and one fault of each of `kinds`. The same `rng` state
  /// gives the same scenario.
  Node draw(const std::vector<std::string>& kinds, Rng& rng) const;

  /// Builds the plan. If tests_diagnosis() is true, derives the expected diagnosis from the faults.
  /// Returns nullopt if the scenario is invalid.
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
