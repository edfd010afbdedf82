#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/diagnose/detectors/job_view.h"

namespace stressrig {

/// How a rank spent the part of a step in which it did not wait for other ranks.
struct OwnTime {
  Duration own{};
  Duration queued{};
  Duration data{};
  Duration reading{};
  /// The rest of the step.
  Duration waiting{};

  Duration working() const { return std::max(own - queued, Duration{}); }
};

/// One step of one rank, beside what could be expected of it.
struct ComparedStep {
  int rank = 0;
  OwnTime actual;
  OwnTime expected;
  Duration total{};
  /// `expected` comes from the rank's own past, because no other rank does the same work.
  bool against_past = false;
  /// A delay up to this long holds no other rank up.
  Duration slack{};

  Duration delay() const { return actual.working() - expected.working(); }
};

/// Compares each rank with like ranks: those that issue as many collectives and have the same place
/// in a pipeline. A rank with no like rank is compared with its own fastest period, scaled by how
/// much the other ranks have slowed down since theirs.
class StepComparison {
 public:
  /// Leaves out ranks that do not communicate, or that cannot be compared yet.
  std::vector<ComparedStep> compare(const StepReports& round);

 private:
  struct Past {
    std::vector<OwnTime> block;
    std::optional<OwnTime> fastest;
  };

  void remember(const StepReports& round);
  double typical_slowdown(const StepReports& round) const;

  std::map<int, Past> pasts_;
};

}  // namespace stressrig
