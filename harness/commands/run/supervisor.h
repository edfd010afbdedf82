#pragma once

#include <optional>
#include <set>
#include <vector>

#include "harness/diagnose/history.h"
#include "harness/scenario/plan.h"

namespace stressrig {

/// Decides when to end an attempt, whether to restart, and when the run is over. The decisions
/// follow the plan's timeouts, watchdogs and restart policy. The supervisor does not know of
/// faults.
class Supervisor {
 public:
  explicit Supervisor(const Plan& plan) : plan_(&plan) {}

  void see(const Observation& observation);
  /// The job is restarted only if `all_there`, which means that every node still responds.
  void attempt_ended(const History& history, bool all_there = true);

  /// Returns the next message for the agents, if any. No message follows Stop. Also sets
  /// `history.timed_out`.
  std::optional<Message> order(History& history, const std::vector<Finding>& external_findings);

 private:
  enum class State : uint8_t { running, ending, ended, restarting, stopped };

  bool may_restart() const { return plan_->restart && restarts_ < plan_->restart->most; }
  bool is_out_of_time(const History& history) const;
  bool is_alarming(const WatchdogPlan& watchdog, const Finding& finding,
                   const Analysis& attempt) const;
  std::optional<EndAttempt> watch(const Analysis& attempt,
                                  const std::vector<Finding>& external_findings) const;
  Restart restart();

  const Plan* plan_;
  State state_ = State::running;
  int attempt_ = 1;
  int64_t restarts_ = 0;
  Duration latest_{};
  std::optional<Duration> restart_at_;
  std::optional<Duration> grace_began_;
  std::set<std::optional<int>> ended_ranks_;
  std::set<std::string> silent_nodes_;
};

}  // namespace stressrig
