#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/host/owned_folder.h"
#include "harness/cluster/agent/fault_scheduler.h"
#include "harness/cluster/agent/rank.h"
#include "injectors/files/folder_recorder.h"

namespace stressrig {

/// Lets the job's calls that change files run one at a time, so that a fault can be injected at any
/// of them, and the work folder can be recorded between them.
///
/// Ranks that save at the same time take turns, lowest first: a rank starts on a file only once the
/// lower ranks are waiting for it, or have moved on. That gives the same order in every run. It is
/// also the order that exposes a missing barrier, as rank 0 then publishes a checkpoint whose other
/// shards are not written yet.
class FileCallGate {
 public:
  /// Whether the plan needs a gate.
  static bool is_needed(const Launch& plan);

  FileCallGate(const Launch& plan, probe::FileCallSlots& slots, const fs::path& work,
               const fs::path& work_parent, const std::vector<std::unique_ptr<Rank>>& ranks,
               FaultScheduler& scheduler);

  /// Called for each finished operation, if the plan lists them.
  std::function<void(const FileOperation&)> on_operation;

  void advance();
  /// Call this once all processes of an attempt have exited.
  void end_attempt();

  NodeControl::Recording recording();

 private:
  using Slot = probe::FileCallSlot;

  /// The call that has been given its turn.
  struct Turn {
    Slot* slot;
    FileOperation operation;
    bool has_run = false;
    bool is_finished = false;
  };

  Slot* choose();
  bool has_turn(const Slot& slot);
  const Rank* rank_of(const Slot& slot) const;
  FileOperation operation_in(const Slot& slot) const;
  bool would_harm_a_users_file(const FileOperation& operation) const;
  void begin(Slot& slot);
  /// False if the turn has to wait.
  bool go_on(Turn& turn);
  void finish(Turn& turn);
  /// `next` is the call that is about to run, if any.
  void find_unhooked_changes(const FileOperation* next = nullptr);
  void add(FileOperation operation);

  probe::FileCallSlots* slots_;
  fs::path work_;
  const std::vector<std::unique_ptr<Rank>>* ranks_;
  FaultScheduler* scheduler_;
  Duration protects_before_;
  std::optional<OwnedFolder> own_data_;
  fs::path data_file_;
  std::optional<FolderRecorder> recorder_;
  bool has_stepped_ = false;
  /// Kept only for the `power_loss` fault.
  std::optional<std::vector<FileOperation>> operations_;
  std::optional<Turn> turn_;
  FileOperation previous_;
  /// Since when the next caller has waited for the lower ranks, and since when they are blocked.
  std::optional<Duration> waiting_since_;
  std::optional<Duration> blocked_since_;
};

}  // namespace stressrig
