#pragma once

#include <map>
#include <set>

#include "harness/commands/evaluate/score/ground_truth.h"

namespace stressrig {

/// How one detector did on one run.
struct Case {
  std::string dir;
  Group group = Group::real;
  /// Nothing for a healthy run.
  std::optional<Cause> truth;
  std::vector<int> true_ranks;
  /// Its first finding of a right cause after the onset, or else its first.
  std::optional<Cause> answer;
  std::optional<int> answer_rank;
  bool right_cause = false;
  bool right_rank = false;
  /// The answer came before the fault, so it is wrong whatever it says.
  bool early = false;
  /// It missed a cause that it shares with another built-in detector, which found it.
  bool left_to_another = false;
  std::optional<Duration> latency;
  std::optional<int64_t> latency_steps;
  /// Each other cause that it named, unless that follows from the fault.
  std::vector<Cause> wrong_causes;

  bool right() const { return truth ? right_cause && right_rank : !answer; }

  static void fields(auto& self, auto& field) {
    field("dir", self.dir);
    field("group", self.group);
    field("truth", self.truth);
    field("true_ranks", self.true_ranks);
    field("answer", self.answer);
    field("answer_rank", self.answer_rank);
    field("right_cause", self.right_cause);
    field("right_rank", self.right_rank);
    field("early", self.early);
    field("latency_s", self.latency);
    field("latency_steps", self.latency_steps);
    field("wrong_causes", self.wrong_causes);
  }
};

/// With `one_answer`, as of a diagnosis, a finding of a fault's effect is as wrong as any other.
Case judge_case(const GroundTruth& truth, std::vector<Finding> findings, bool one_answer);

/// Shares are nothing where there is nothing to take them of.
struct DetectorMetrics {
  int64_t runs = 0;
  std::optional<double> precision;
  std::optional<double> recall;
  std::optional<double> right_rank;
  std::optional<double> both;
  std::optional<Duration> median_latency;
  std::optional<Duration> most_latency;
  int64_t false_alarms = 0;

  static void fields(auto& self, auto& field) {
    field("runs", self.runs);
    field("precision", self.precision);
    field("recall", self.recall);
    field("right_rank", self.right_rank);
    field("right_cause_and_rank", self.both);
    field("median_latency_s", self.median_latency);
    field("max_latency_s", self.most_latency);
    field("false_alarms", self.false_alarms);
  }
};

struct DetectorFailure {
  std::string dir;
  DetectorState state = DetectorState::crashed;
  std::optional<std::string> why;

  static void fields(auto& self, auto& field) {
    field("dir", self.dir);
    field("state", self.state);
    field("why", self.why);
  }
};

struct Score {
  std::string name;
  bool built_in = false;
  /// The causes that it is meant to find; empty for all. Other runs count only toward precision.
  std::set<Cause> scope;
  std::vector<Case> cases;
  std::vector<DetectorFailure> breakdowns;

  bool in_scope(const Case& each) const {
    return !each.truth || (!each.left_to_another && (scope.empty() || scope.contains(*each.truth)));
  }
  /// Healthy runs count with the real faults.
  DetectorMetrics figures(Group group, std::optional<Cause> cause = std::nullopt) const;
  int64_t healthy_runs() const;
  /// Those that were true, or that it named.
  std::set<Cause> causes() const;
  /// Runs by their truth and its answer, where either may be "none", and the answer "too_early".
  std::map<std::string, std::map<std::string, int64_t>> confusion() const;
};

}  // namespace stressrig
