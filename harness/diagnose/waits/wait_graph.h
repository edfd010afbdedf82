#pragma once

#include <string>
#include <vector>

#include "harness/model/operations.h"
#include "harness/model/wait_link.h"

namespace stressrig {

/// Why a chain of waiting ranks ends where it does. The strongest evidence comes first.
enum class RootKind : uint8_t {
  /// Ranks issued different operations or sizes under one sequence number.
  mismatch,
  /// A rank that others wait for has nothing pending, so it is stuck outside communication.
  outside,
  /// A rank is blocked in an operation that its peers have finished or started.
  inside,
  /// Ranks wait for each other in different operations.
  cycle,
  /// A rank that others wait for has not reported.
  unreported,
  /// All participants are in the same operation, and it does not finish.
  all_present,
};

struct WaitRoot {
  RootKind kind = RootKind::all_present;
  /// Sorted. Empty if no rank stands out.
  std::vector<int> culprits;
  /// One sentence.
  std::string description;
};

/// "ranks 0-7 wait for ranks 8-15 (send in PIPELINE_GROUP)".
std::string describe(const WaitLink& link);

struct WaitAnalysis {
  /// In the order of RootKind, with at most one of each kind. Empty if no rank is blocked.
  std::vector<WaitRoot> roots;
  /// From the ranks that are furthest from a root to the nearest.
  std::vector<WaitLink> chain;
};

/// Follows who waits for whom to the ranks that wait for nobody. It takes the job to be stuck. Its
/// time is linear in the size of the groups in which ranks are blocked.
WaitAnalysis analyse_waits(const JobOperations& job);

}  // namespace stressrig
