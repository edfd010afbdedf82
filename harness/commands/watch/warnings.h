#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/analysis.h"

namespace stressrig {

/// A finding, or the notice of a lasting standstill, that the user is told of while the job runs.
struct Warning {
  Finding finding;
  bool is_notice = false;

  /// Warnings with the same key are printed once. A hang is reported each time. A pause is reported
  /// once for each rank, since it may recur in every epoch.
  std::string key() const;
  /// Whether it says that the job is hung.
  bool is_hang() const { return !is_notice && is_standstill(finding.kind); }
};

/// Picks the problems that may last for hours or indefinitely. A problem that ends the job is
/// reported when the job ends.
class Warnings {
 public:
  /// `analysis` must already have seen the observation. Returns the new warnings.
  std::vector<Warning> follow(const Observation& observation, const Analysis& analysis);

 private:
  std::set<std::string> warned_;
};

}  // namespace stressrig
