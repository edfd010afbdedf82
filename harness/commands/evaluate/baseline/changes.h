#pragma once

#include <string>
#include <vector>

#include "harness/commands/evaluate/baseline/baseline.h"

namespace stressrig {

/// How much worse a figure may get. A time is worse beyond `factor` times the old one plus `slack`.
struct Tolerance {
  double factor = 2;
  Duration slack = std::chrono::seconds(1);
  /// The allowed change in lost steps. When a rank dies, its peers may be one step ahead or behind.
  int64_t steps = 1;
};

/// `different` and `worse` fail a run.
STRESSRIG_NAMED_ENUM(ChangeKind, different, worse, better, noted)

struct Change {
  std::string key;
  ChangeKind turn = ChangeKind::different;
  std::string before;
  std::string after;
  std::string sentence;

  bool fails() const { return turn == ChangeKind::different || turn == ChangeKind::worse; }

  static void fields(auto& self, auto& field) {
    field("key", self.key);
    field("turn", self.turn);
    field("before", self.before);
    field("after", self.after);
    field("text", self.sentence);
  }
};

/// Empty if the baselines match within the tolerance, which also applies to improvements.
std::vector<Change> changes_between(const Baseline& before, const Baseline& after,
                                    const Tolerance& tolerance);

}  // namespace stressrig
