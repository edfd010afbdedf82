#pragma once

#include <string>
#include <vector>

namespace stressrig {

/// The ranks that wait in one kind of operation, in groups of one description.
struct WaitLink {
  /// "all_to_all in EXPERT_MODEL_PARALLEL_GROUP".
  std::string operation;
  std::vector<int> waiting;
  std::vector<int> awaited;

  friend bool operator==(const WaitLink&, const WaitLink&) = default;

  static void fields(auto& self, auto& field) {
    field("operation", self.operation);
    field("waiting", self.waiting);
    field("awaited", self.awaited);
  }
};

}  // namespace stressrig
