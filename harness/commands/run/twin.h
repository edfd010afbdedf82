#pragma once

#include <optional>

#include "core/host/owned_folder.h"
#include "harness/commands/run/controller.h"
#include "harness/commands/run/judge/outputs.h"
#include "harness/diagnose/history.h"

namespace stressrig {

/// Runs a scenario's job again with no fault, limit or mitigation, to learn what an undisturbed run
/// takes and gives.
class Twin {
 public:
  /// Before the run itself.
  Twin(const Plan& plan, const RunSettings& settings, Interruption& interruption);

  /// What the run itself must keep.
  std::optional<KeepOutputs> keep() const;

  /// Nothing if the plan asks for nothing that only a twin can tell. Twins' records go into the
  /// run's own.
  std::optional<TwinReport> ask(const History& history, const RunResult& result);

 private:
  std::optional<KeepOutputs> keep_for(const std::optional<Outputs>& outputs) const;
  std::optional<Outputs> new_outputs(const char* name) const;

  /// Fills in `report.steps`, or why the twin failed.
  std::optional<Outputs> run_one(const char* name, const fs::path& record, TwinReport& report);
  void compare(const Outputs& own, const Outputs& twin, const fs::path& record, TwinReport& report);

  const Plan* plan_;
  const RunSettings* settings_;
  Interruption* interruption_;
  std::optional<OwnedFolder> kept_;
  std::optional<Outputs> own_;
};

}  // namespace stressrig
