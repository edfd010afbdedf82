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

/// Scores detectors on stored runs. The built-in ones and `given` are run again on each. Those that
/// a scenario named are scored by what they found then: a stored run never gets to start a command.
class Scoring {
 public:
  /// `scope` is that of every detector that has none of its own.
  Scoring(std::vector<ExternalDetector> given, std::set<Cause> scope);

  /// Throws InputError if the run is damaged, and then counts nothing of it.
  void add(const StoredRun& run);

  int64_t runs() const { return std::ssize(scores_.front().cases); }
  /// The diagnosis is first.
  const std::vector<Score>& scores() const { return scores_; }
  const std::vector<LeftOut>& left_out() const { return left_out_; }

 private:
  Score& score_named(const std::string& name);
  /// In the latest run, a built-in detector has not missed what another of them found.
  void share_out_causes();

  std::vector<ExternalDetector> given_;
  std::set<Cause> scope_;
  std::vector<Score> scores_;
  std::vector<LeftOut> left_out_;
};

}  // namespace stressrig
