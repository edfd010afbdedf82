#pragma once

#include <map>
#include <set>

#include "harness/commands/evaluate/score/ground_truth.h"

namespace stressrig {

/// How one detector did on one run.
struct Case {
  std::string dir;
  Group group = Group::real;
  /// nullopt for a healthy run.
  std::optional<Cause> truth;
  std::vector<int> true_ranks;
  /// The cause of the detector's first finding that has a right cause and follows the onset. If
  /// there is no such finding, the cause of its first wrong finding.
  std::optional<Cause> answer;
  std::optional<int> answer_rank;
  bool right_cause = false;
  bool right_rank = false;
  /// The answer came before the fault, so it is wrong whatever it says.
  bool early = false;
  /// This built-in detector missed the cause, but another built-in detector found it.
  bool left_to_another = false;
  std::optional<Duration> latency;
  std::optional<int64_t> latency_steps;
  /// The other causes that the detector named, except for effects of the fault.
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

/// `one_answer` is for a diagnosis, which names one cause. A finding of a fault's effect then
/// counts as wrong.
Case judge_case(const GroundTruth& truth, std::vector<Finding> findings, bool one_answer);

/// A ratio is nullopt if its denominator is zero.
struct DetectorMetrics {
  int64_t runs = 0;
  std::optional<double> precision;
  std::optional<double> recall;
  std::optional<double> right_rank;
  std::optional<double> both;
  std::optional<Duration> median_latency;
  std::optional<Duration> max_latency;
  int64_t false_alarms = 0;

  static void fields(auto& self, auto& field) {
    field("runs", self.runs);
    field("precision", self.precision);
    field("recall", self.recall);
    field("right_rank", self.right_rank);
    field("right_cause_and_rank", self.both);
    field("median_latency_s", self.median_latency);
    field("max_latency_s", self.max_latency);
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
  /// The causes that the detector is meant to find; empty means all. Runs with other causes count
  /// only toward precision.
  std::set<Cause> scope;
  std::vector<Case> cases;
  std::vector<DetectorFailure> breakdowns;

  bool in_scope(const Case& each) const {
    return !each.truth || (!each.left_to_another && (scope.empty() || scope.contains(*each.truth)));
  }
  /// Healthy runs belong to Group::real.
  DetectorMetrics figures(Group group, std::optional<Cause> cause = std::nullopt) const;
  int64_t healthy_runs() const;
  /// The causes that occurred, and those that the detector named wrongly.
  std::set<Cause> causes() const;
  /// The confusion matrix: run counts by true cause, then by answer. Either key may be "none", and
  /// the answer may be "too_early".
  std::map<std::string, std::map<std::string, int64_t>> confusion() const;
};

}  // namespace stressrig
