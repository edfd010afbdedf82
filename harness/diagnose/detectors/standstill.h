#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {

/// A job in which no rank has finished a step for much longer than usual. In synchronous training
/// all ranks stall together, so what matters is which of them the others are waiting for.
struct Standstill {
  Duration length{};
  /// The ranks that others are waiting for. Empty if no observed rank is waiting for another, or if
  /// all are waiting.
  std::vector<int> awaited;
  /// All ranks that are still running.
  std::vector<int> ranks;
  /// Every running rank is in a collective.
  bool all_wait = false;
};

/// Whether to check for a standstill now. A check visits every rank, so in a large job only the
/// Activity reports of about 16 ranks trigger one.
bool time_to_look(const DetectorContext& context);

std::optional<Standstill> standstill_of(const JobView& job);

/// How long the rank must go without finishing a step before it can count as hung.
Duration hang_threshold_of(const RankView& rank);

/// Whether the rank has shown no CPU, I/O, GPU or output activity for the last half of that
/// threshold.
bool is_idle(const RankView& rank);
/// The role of a process of the rank that was stopped throughout the same period, if any.
std::optional<Role> stopped_process(const RankView& rank);

/// "in the forward phase after step 12".
std::string place_of(const RankView& rank);

}  // namespace stressrig
