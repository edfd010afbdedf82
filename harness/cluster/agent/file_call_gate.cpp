#include "harness/cluster/agent/file_call_gate.h"

#include <algorithm>

#include "injectors/catalogue.h"
#include "injectors/files/users_checkpoint.h"

namespace stressrig {
namespace {

using SlotState = probe::FileCallSlot::State;
using namespace std::chrono_literals;

/// A rank that is about to leave a barrier still looks blocked for a moment.
constexpr Duration kSettleTime = 100ms;
/// A lower rank may be busy with something else, and a background thread's state is not known.
constexpr Duration kMaxTurnWait = 1500ms;
constexpr Duration kMaxBackgroundTurnWait = 400ms;

bool needs_recording(const Launch& plan) {
  return std::ranges::any_of(plan.faults, [](const PlannedFault& fault) {
    return fault_kind(fault.kind).needs_recording;
  });
}

bool has_ended(pid_t pid) {
  const auto process = Process::find(pid);
  return !process || process->dying();
}

/// Names a change that no hook has seen after the call that usually makes it.
FileCall call_behind(FolderChangeKind kind) {
  switch (kind) {
    case FolderChangeKind::make_file: return FileCall::open;
    case FolderChangeKind::make_folder: return FileCall::mkdir;
    case FolderChangeKind::make_symlink: return FileCall::symlink;
    case FolderChangeKind::link: return FileCall::link;
    case FolderChangeKind::resize: return FileCall::truncate;
    case FolderChangeKind::rename: return FileCall::rename;
    case FolderChangeKind::remove: return FileCall::unlink;
    default: return FileCall::write;
  }
}

}  // namespace

bool FileCallGate::is_needed(const Launch& plan) {
  return plan.files.lists_operations || plan.files.protects_before || needs_recording(plan) ||
         std::ranges::any_of(plan.faults,
                             [](const PlannedFault& fault) { return fault.at.file.has_value(); });
}

FileCallGate::FileCallGate(const Launch& plan, probe::FileCallSlots& slots, const fs::path& work,
                           const fs::path& work_parent,
                           const std::vector<std::unique_ptr<Rank>>& ranks,
                           FaultScheduler& scheduler)
    : slots_(&slots),
      work_(work),
      ranks_(&ranks),
      scheduler_(&scheduler),
      protects_before_(plan.files.protects_before.value_or(Duration{})),
      data_file_(plan.files.data_file.value_or("")) {
  if (needs_recording(plan)) {
    operations_.emplace();
    data_file_ = own_data_.emplace(work_parent).path() / "data";
  }
  if (!data_file_.empty()) recorder_.emplace(work, data_file_);
  slots.holds_outside = plan.files.protects_before.has_value();
  slots.holds_inside = true;
}

const Rank* FileCallGate::rank_of(const Slot& slot) const {
  const auto found = std::ranges::find(*ranks_, slot.rank, &Rank::number);
  return found != ranks_->end() ? found->get() : nullptr;
}

FileOperation FileCallGate::operation_in(const Slot& slot) const {
  const auto relative = [&](const std::string& path) {
    const std::string root = work_.string() + "/";
    return (path + "/").starts_with(root) ? path.substr(std::min(root.size(), path.size())) : path;
  };
  FileOperation operation{.call = enum_from_page<FileCall>(static_cast<int32_t>(slot.kind)),
                          .path = relative(text_of(slot.path)),
                          .from = relative(text_of(slot.from)),
                          .divisible = slot.size > 1,
                          .in_background = is_set(slot.in_background),
                          .in_checkpoint_phase = is_set(slot.in_checkpoint_phase),
                          .appends = is_set(slot.appends)};
  const Rank* own = rank_of(slot);
  if (own != nullptr) {
    operation.rank = own->number();
    operation.in_background = operation.in_background && !own->awaits_child(slot.pid);
  }
  for (const auto& rank : *ranks_) {
    if (own == nullptr || own == rank.get()) {
      operation.step = std::max(operation.step, rank->step());
    }
  }
  return operation;
}

bool FileCallGate::has_turn(const Slot& slot) {
  const FileOperation operation = operation_in(slot);
  const bool starts_on_a_file = operation.call != FileCall::write &&
                                operation.call != FileCall::fsync && !operation.appends &&
                                !operation.is_outside();
  const bool continues = previous_.rank == operation.rank &&
                         (previous_.step == operation.step || operation.in_background);
  if (!starts_on_a_file || continues || operation.step == 0) return true;
  bool has_lower = false;
  bool are_blocked = true;
  for (const auto& rank : *ranks_) {
    if (rank->number() >= slot.rank || !rank->has(Role::trainer)) continue;
    if (!operation.in_background && rank->step() > operation.step) continue;
    has_lower = true;
    are_blocked = are_blocked && !operation.in_background && rank->waits_for_peers();
  }
  const Duration now = monotonic_now();
  waiting_since_ = waiting_since_.value_or(now);
  blocked_since_ = are_blocked ? std::optional(blocked_since_.value_or(now)) : std::nullopt;
  return !has_lower || now >= blocked_since_.value_or(now) + kSettleTime ||
         now >= *waiting_since_ + (operation.in_background ? kMaxBackgroundTurnWait : kMaxTurnWait);
}

FileCallGate::Slot* FileCallGate::choose() {
  // Once a fault has killed all trainers, a copy that one of them has started must not go on.
  const bool is_dead =
      scheduler_->has_fired_at_a_file_call() &&
      std::ranges::none_of(*ranks_, [](const auto& rank) { return rank->has(Role::trainer); });
  std::vector<Slot*> waiting;
  for (Slot& slot : slots_->slots) {
    if (slot.state == SlotState::before && (!is_dead || rank_of(slot) == nullptr)) {
      waiting.push_back(&slot);
    }
  }
  std::ranges::stable_sort(waiting, {}, &Slot::rank);
  return !waiting.empty() && has_turn(*waiting.front()) ? waiting.front() : nullptr;
}

bool FileCallGate::would_harm_a_users_file(const FileOperation& operation) const {
  const auto is_users = [&](const std::string& path) {
    return path.starts_with('/') && may_be_users_checkpoint(path, protects_before_);
  };
  return !operation.appends && (is_users(operation.path) || is_users(operation.from));
}

void FileCallGate::add(FileOperation operation) {
  if (on_operation) on_operation(operation);
  if (operations_) operations_->push_back(std::move(operation));
}

void FileCallGate::find_unhooked_changes(const FileOperation* next) {
  if (!recorder_ || !has_stepped_) return;
  for (FolderChange& change : next != nullptr ? recorder_->look_before(*next) : recorder_->look()) {
    const FileCall call = call_behind(change.kind);
    add({.rank = previous_.rank,
         .step = previous_.step,
         .call = call,
         .path = change.path,
         .from = call == FileCall::rename ? change.other : "",
         .written = call == FileCall::write ? change.size : 0,
         .in_background = previous_.in_background,
         .hooked = false,
         .changes = {std::move(change)}});
  }
}

void FileCallGate::begin(Slot& slot) {
  waiting_since_ = blocked_since_ = std::nullopt;
  FileOperation operation = operation_in(slot);
  has_stepped_ = has_stepped_ || operation.step > 0;
  const bool writes_on = operation.call == FileCall::write && previous_.call == FileCall::write &&
                         operation.path == previous_.path && operation.step == previous_.step;
  if (!writes_on) find_unhooked_changes(&operation);
  operation.refused = would_harm_a_users_file(operation);
  slot.error = operation.refused ? EROFS : 0;
  slot.halves = scheduler_->see_file_call(operation);
  turn_ = {&slot, std::move(operation)};
}

void FileCallGate::finish(Turn& turn) {
  turn.is_finished = true;
  FileOperation& operation = turn.operation;
  operation.offset = count_from_page(turn.slot->offset);
  operation.written = count_from_page(turn.slot->written);
  if (!operation.is_outside()) previous_ = operation;
  if (recorder_ && has_stepped_) {
    operation.changes = recorder_->look_after(operation, is_set(turn.slot->syncs));
  }
  // A file may be written elsewhere, and only moved into the work folder.
  if (operation.from.starts_with('/') && !operation.is_outside()) {
    std::error_code gone;
    for (const fs::path& file : files_below(work_ / operation.path)) {
      if (const auto size = fs::file_size(file, gone); !gone) {
        operation.written += static_cast<int64_t>(size);
      }
    }
  }
  add(operation);
}

bool FileCallGate::go_on(Turn& turn) {
  Slot& slot = *turn.slot;
  if (turn.has_run && !turn.is_finished) {
    if (slot.state == SlotState::running && !has_ended(slot.pid)) return false;
    finish(turn);
    scheduler_->see_file_call_end();
  }
  if (scheduler_->holds_file_call()) return false;
  if (!std::exchange(turn.has_run, true) && !has_ended(slot.pid)) {
    slot.release(SlotState::running);
    return false;
  }
  slot.release(SlotState::free);
  return true;
}

void FileCallGate::advance() {
  for (;;) {
    if (!turn_) {
      Slot* next = choose();
      if (next == nullptr) return;
      begin(*next);
    }
    if (!turn_ || !go_on(*turn_)) return;
    turn_.reset();
  }
}

void FileCallGate::end_attempt() {
  // What an interrupted call has done would otherwise pass for the end of the save before it.
  if (turn_ && turn_->has_run && !turn_->is_finished) finish(*turn_);
  turn_.reset();
  for (Slot& slot : slots_->slots) slot.state = SlotState::free;
  find_unhooked_changes();
}

NodeControl::Recording FileCallGate::recording() {
  find_unhooked_changes();
  return {operations_ ? *operations_ : std::span<const FileOperation>(), data_file_};
}

}  // namespace stressrig
