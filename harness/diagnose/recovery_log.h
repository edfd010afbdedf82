#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "harness/model/result.h"

namespace stressrig {

/// Counts what restarts cost, whoever made them. It works from observations alone.
class RecoveryLog {
 public:
  void observe(const Observation& observation);

  int64_t later_attempts() const { return attempts_.empty() ? 0 : attempts_.rbegin()->first - 1; }

  /// The mitigation has, and not only the job itself.
  bool has_restarted_it() const;

  /// By the furthest rank: over all attempts, and in the longest.
  int64_t steps_taken() const;
  int64_t most_steps_in_one_attempt() const;

  /// How far the rank's step numbers were ahead of the steps that it took in that attempt.
  int64_t step_offset(int attempt, int rank) const;
  int64_t steps_in(int attempt) const;

  /// From the last step before each restart to the first after it, or to the exit if none was left
  /// to take. In a job without steps, from an attempt's first exit to the next one's last start.
  /// What follows one of the attempts in `stages` is no restart.
  Duration downtime(const std::set<int>& stages = {}) const;

  const std::vector<MitigationResult>& mitigations() const { return mitigations_; }

  /// Null unless that mitigation acted on the whole job in that attempt.
  const Action* action_in(int attempt, std::string_view mitigation) const;

 private:
  struct Count {
    int64_t step = 0;
    int64_t offset = 0;

    int64_t taken() const { return std::max<int64_t>(step - offset, 0); }
  };
  struct Period {
    Duration first{};
    Duration last{};
  };
  struct AttemptStats {
    std::map<int, Count> ranks;
    Duration began{};
    std::optional<Duration> broke;
    std::optional<Period> timed_steps;
    /// For a job that only prints its steps.
    std::optional<Period> counted_steps;
  };

  void see_action(const Observation& observation, const Action& action);
  static void see_steps(const Observation& observation, Count& count, AttemptStats& stats);

  std::map<int, AttemptStats> attempts_;
  std::vector<MitigationResult> mitigations_;
};

}  // namespace stressrig
