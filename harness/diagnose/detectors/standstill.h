#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/job_view.h"

namespace stressrig {

/// A job in which no rank has finished a step for much longer than usual. In synchronous training
/// all ranks stall together, so what matters is which of them the others are waiting for.
struct Standstill {
  Duration length{};
  /// All ranks that are still running.
  std::vector<int> ranks;
  /// Where the waits end. nullopt if no rank is known to wait for another.
  std::optional<RootKind> kind;
  /// Observed ranks only.
  std::vector<int> culprits;
  /// The wait graph's sentence about the root.
  std::string description;
  std::vector<WaitLink> waits;
  /// The other ranks wait for the culprits to join a process group.
  bool at_join = false;
  /// The ranks' operations show that it cannot end.
  bool is_proven = false;

  bool is_mismatch() const { return kind == RootKind::mismatch || kind == RootKind::cycle; }
};

std::optional<Standstill> standstill_of(const JobView& job);

/// How long the rank must go without finishing a step before it can count as hung.
Duration hang_threshold_of(const RankView& rank);

// These describe the last half of that threshold.

/// No process of the rank has shown CPU, I/O, GPU or output activity.
bool is_idle(const RankView& rank);
/// The training thread has not been seen running, whatever other threads do.
bool is_blocked(const RankView& rank);
bool is_deadlocked(const RankView& rank);
/// The role of a process of the rank that was stopped throughout, if any.
std::optional<Role> stopped_process(const RankView& rank);

}  // namespace stressrig
