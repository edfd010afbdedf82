#pragma once

// The lines of faults.jsonl. Detectors never see them.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/units.h"
#include "harness/model/limits.h"
#include "harness/model/vocabulary.h"

namespace stressrig {

/// `injected`: the injection has started.
/// `fired`: there is evidence of its effect. Recorded again when the evidence changes.
/// `failed`: the fault could not be injected.
/// `undone`: its `for` duration has elapsed.
STRESSRIG_NAMED_ENUM(FaultState, injected, fired, failed, undone)

/// "rank 3", or "node 1" for a fault on a whole node.
inline std::string name_target(int rank, std::optional<int> node) {
  return node ? "node " + std::to_string(*node) : "rank " + std::to_string(rank);
}

struct FaultRecord {
  static constexpr std::string_view kType = "fault";
  /// The fault's position in the plan, from 0.
  int index = 0;
  std::string kind;
  int rank = 0;
  Role process = Role::trainer;
  FaultState state = FaultState::injected;
  /// The time of the onset for `fired`, of the undo for `undone`, and otherwise of the injection.
  Duration time{};
  /// The steps that the rank had finished at the injection.
  int64_t step = 0;
  std::string mechanism;
  bool emulated = false;
  /// False if `step` was parsed from the job's output. The job may then have been further along.
  bool exact = true;
  /// For `failed`, the reason.
  std::optional<std::string> evidence;
  /// The number of earlier injections of this fault by `every`.
  int64_t repeat = 0;
  /// Set for a fault on a whole node.
  std::optional<int> node;

  static void fields(auto& self, auto& field) {
    field("index", self.index);
    field("kind", self.kind);
    field("rank", self.rank);
    field("process", self.process);
    field("state", self.state);
    field("time_s", self.time);
    field("step", self.step);
    field("mechanism", self.mechanism);
    field("emulated", self.emulated);
    field.unless("exact", self.exact, true);
    field("evidence", self.evidence);
    field.unless("repeat", self.repeat, 0);
    field.unless("node_index", self.node, std::nullopt);
  }
};

/// Records that a limit was applied.
struct LimitRecord {
  static constexpr std::string_view kType = "limit";
  Resource resource = Resource::memory;
  int rank = 0;
  Duration time{};
  /// Bytes, or descriptors.
  int64_t value = 0;
  std::string mechanism;
  bool emulated = false;

  static void fields(auto& self, auto& field) {
    field("resource", self.resource);
    field("rank", self.rank);
    field("time_s", self.time);
    field("value", self.value);
    field("mechanism", self.mechanism);
    field("emulated", self.emulated);
  }
};

struct FaultEntry {
  static constexpr std::string_view kType = "injection";
  std::variant<FaultRecord, LimitRecord> record;

  static void fields(auto& self, auto& field) { field.flatten("type", self.record); }
};

using FaultJournal = std::vector<FaultEntry>;

}  // namespace stressrig
