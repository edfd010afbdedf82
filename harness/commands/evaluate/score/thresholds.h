#pragma once

#include "harness/commands/evaluate/score/scoreboard.h"

namespace stressrig {

struct Thresholds {
  std::optional<double> precision;
  std::optional<double> recall;
  std::optional<double> right_rank;
  std::optional<int64_t> false_alarms;
  std::optional<Duration> latency;
};

struct ThresholdCheck {
  std::string detector;
  std::string figure;
  std::string wanted;
  std::string actual;
  /// Inconclusive if the figure cannot be computed from the runs.
  Verdict verdict = Verdict::pass;

  static void fields(auto& self, auto& field) {
    field("detector", self.detector);
    field("figure", self.figure);
    field("wanted", self.wanted);
    field("actual", self.actual);
    field("verdict", self.verdict);
  }
};

/// Each threshold must hold for real faults and for emulated ones. If any threshold is set, a
/// detector that itself failed in some run, for example by crashing, gets a failed check.
std::vector<ThresholdCheck> check_thresholds(const Score& score, const Thresholds& thresholds);

/// For example "97.5%". Rounds down, so that only a share of 1 prints as 100%.
std::string percent_text(double share);

}  // namespace stressrig
