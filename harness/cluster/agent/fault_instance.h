#pragma once

#include <memory>

#include "harness/cluster/agent/agent_reporter.h"
#include "harness/cluster/agent/rank.h"
#include "harness/model/fault_record.h"

namespace stressrig {

/// One fault on one rank, from its first injection on: its evidence, its `for` and its `every`.
/// Methods throw, after recording it, if the fault cannot be carried out.
class FaultInstance {
 public:
  FaultInstance(Rank& rank, Injection injection, Monitor& monitor, AgentReporter& reporter);

  Rank& rank() const { return *rank_; }
  bool injected() const { return injected_at_.has_value(); }
  /// That of the last injection.
  int attempt() const { return attempt_; }
  /// The fault is not in place yet, so its target must go on waiting.
  bool pending() const { return effect_.pending; }
  bool has_target() const;

  void inject();
  /// Call it often once it has been injected.
  void follow();
  /// Records the last evidence, and runs what must be run to undo it.
  void conclude();
  [[noreturn]] void fail(const std::string& why);

 private:
  const PlannedFault& plan() const { return *injection_.plan; }
  bool is_over(const std::optional<Span>& span, bool at_gate) const;
  void poll();
  void undo();
  void aim_gate();

  Rank* rank_;
  Injection injection_;
  Monitor* monitor_;
  AgentReporter* reporter_;
  /// For a fault that counts steps. It stops the rank at each later step where something is due.
  probe::Gate* gate_ = nullptr;
  FaultRecord record_;
  std::unique_ptr<Fault> fault_;
  Effect effect_;
  std::optional<Duration> injected_at_;
  int attempt_ = 1;
  bool concluded_ = false;
};

}  // namespace stressrig
