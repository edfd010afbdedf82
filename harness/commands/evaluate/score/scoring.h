#pragma once

#include "harness/commands/evaluate/score/scoreboard.h"

namespace stressrig {

struct LeftOut {
  std::string dir;
  std::string why;

  static void fields(auto& self, auto& field) {
    field("dir", self.dir);
    field("why", self.why);
  }
};

/// Scores detectors on stored runs. The built-in detectors and `given` are replayed on each run.
/// Detectors that a scenario named are scored by their stored findings, because a stored run must
/// never start a command.
class Scoring {
 public:
  /// `scope` applies to every detector that has no scope of its own.
  Scoring(std::vector<ExternalDetector> given, std::set<Cause> scope);

  /// Throws InputError if the run is damaged. No part of that run is then counted.
  void add(const StoredRun& run);

  int64_t runs() const { return std::ssize(scores_.front().cases); }
  /// The diagnosis is first.
  const std::vector<Score>& scores() const { return scores_; }
  const std::vector<LeftOut>& left_out() const { return left_out_; }

 private:
  Score& score_named(const std::string& name);
  /// For the run just added: if one built-in detector found the cause, the others are not charged
  /// with a miss.
  void share_out_causes();

  std::vector<ExternalDetector> given_;
  std::set<Cause> scope_;
  std::vector<Score> scores_;
  std::vector<LeftOut> left_out_;
};

}  // namespace stressrig
