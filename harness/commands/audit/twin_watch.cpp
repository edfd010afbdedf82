#include "harness/commands/audit/twin_watch.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

/// Enough to see the oldest of three kept checkpoints removed.
constexpr int64_t kUsualSaves = 4;
/// Until a save looks like a checkpoint, so many small ones count as one.
constexpr int64_t kDoubtfulSaves = 10;
constexpr int64_t kStepsAfterSaves = 3;
/// A job that takes less than this, and writes less, runs to its end.
constexpr Duration kShortJob = std::chrono::seconds(30);
constexpr Bytes kSmallRecording = kGiB;

}  // namespace

bool TwinWatch::has_seen_enough(const History& history) {
  const JobView& view = history.attempts().back()->view();
  ranks_ = static_cast<int>(view.ranks().size());
  if (monotonic_now() > limits_.deadline.value_or(Duration::max())) {
    problem_ = "the budget ran out during the undisturbed run";
  }
  look_at_saves(view);
  listener_->on_twin(view.common_step(), saves_);
  if (problem_ || (ranks_ > plan_->ranks && view.common_step() > 0)) return true;
  // Without digests, only the job's final result can be compared.
  const bool may_stop = view.note("torch") && plan_->command;
  const bool is_long = limits_.saves || history.duration > kShortJob || written_ > kSmallRecording;
  return may_stop && is_long && stop_at_ && view.common_step() >= *stop_at_;
}

void TwinWatch::look_at_saves(const JobView& view) {
  const std::vector<FileOperation>& operations = recording_->operations;
  if (operations.size() == seen_ || monotonic_now() < next_look_) return;
  const Duration began = monotonic_now();
  seen_ = operations.size();
  if (const auto refusal = recording_->refusal()) problem_ = refusal;
  std::vector<Save> saves = saves_in(operations);
  // A look takes longer as the operations add up.
  next_look_ = began + (monotonic_now() - began) * 10;
  written_ = {};
  for (const Save& save : saves) written_ = written_ + save.written;
  // Until the first checkpoint, samples or a status file pass for saves. They cannot hold the
  // model.
  const Bytes least{parse_integer(view.note("trained_parameters").value_or("0"))};
  std::erase_if(saves, [&](const Save& save) { return save.written < least; });
  const bool is_sure = std::ranges::any_of(saves, &Save::looks_like_checkpoint);
  if (is_sure) std::erase_if(saves, [](const Save& save) { return !save.looks_like_checkpoint; });
  if (saves.empty()) return;
  saves_ = std::ssize(saves);
  int64_t wanted = limits_.saves.value_or(kUsualSaves);
  if (!is_sure && saves.front().written * wanted * kDoubtfulSaves <= kSmallRecording) {
    wanted *= kDoubtfulSaves;
  }
  if (saves.back().in_background) ++wanted;
  stop_at_.reset();
  if (saves_ >= wanted) stop_at_ = saves[static_cast<size_t>(wanted - 1)].step + kStepsAfterSaves;
  if (disk_ && stated_for_ != is_sure &&
      (saves.size() > 1 || operations.back().step > saves.front().step)) {
    state_disk_use(*disk_, saves.front().written, wanted);
    stated_for_ = is_sure;
  }
}

/// The recording holds each save once, and the job may keep them all too. One more save may begin
/// before the job is ended.
void TwinWatch::state_disk_use(const fs::path& disk, Bytes save, int64_t count) {
  const Bytes needed = save * (count + 1) * 2;
  const Bytes free = Bytes{static_cast<int64_t>(fs::space(disk).available)} + written_ * 2;
  listener_->on_message(
      fmt::format("A save writes {}. Recording {} takes at most {} in {}, where {} are free.",
                  rounded_text(save), counted(count, "save"), rounded_text(needed),
                  printable(disk.string()), rounded_text(free)));
  if (needed <= free) return;
  problem_ = fmt::format(
      "the audit needs up to {} of disk space, and {} are free; choose another disk with "
      "--work-dir, or record fewer saves with --saves",
      rounded_text(needed), rounded_text(free));
}

}  // namespace stressrig
