#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/model/operations.h"

namespace stressrig {

/// One operation in which some ranks are blocked, and where its other participants are.
///
/// A rank is blocked in its oldest pending operation. NCCL only enqueues operations, so a rank may
/// have issued a later one without being able to take part in it yet.
struct Wait {
  /// As the first of `waiting` issued it.
  const Operation* operation = nullptr;
  std::vector<int> waiting;
  /// They have not issued it, are blocked in an earlier operation, or have not reported.
  std::vector<int> absent;
  std::vector<int> finished;
  /// The ranks in `waiting` whose device has not started it, if another rank's has.
  std::vector<int> not_started;
  /// The ranks that issued it, by what they issued: "all_reduce of 1024 Float".
  std::map<std::string, std::vector<int>> forms;

  bool is_mismatch() const { return forms.size() > 1; }
};

/// The result points into `job`. It has one entry for each collective, however many ranks wait in
/// it.
std::vector<Wait> waits_in(const JobOperations& job);

}  // namespace stressrig
