#include "injectors/files/saves.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <optional>

#include "core/error.h"

namespace stressrig {
namespace {

/// A temporary file gets its final name within this many operations.
constexpr size_t kMaxRenameDistance = 20'000;
constexpr int64_t kSmallSaveRatio = 10;

std::string without_numbers(std::string path) {
  static const RE2 number(R"(\d+(\.\d+)?)");
  RE2::GlobalReplace(&path, number, "#");
  return path;
}

/// How much a path looks like that of a checkpoint.
enum class Likeness : uint8_t { none, by_folder, by_file };

Likeness likeness_of(const std::string& path) {
  static const RE2 file(
      R"((?i)(ckpt|checkpoint)[^/]*$|\.(pt|pth|safetensors|distcp|h5|keras|msgpack)(\.[^/]*)?$)");
  // Only the last folder counts, because logs and caches may be anywhere below `checkpoints`.
  static const RE2 folder("(?i)(ckpt|checkpoint)[^/]*/[^/]*$");
  static const RE2 log(R"((?i)\.(log|out|err|csv|lock)$|tfevents)");
  if (RE2::PartialMatch(path, log)) return Likeness::none;
  if (RE2::PartialMatch(path, file)) return Likeness::by_file;
  return RE2::PartialMatch(path, folder) ? Likeness::by_folder : Likeness::none;
}

class SaveFinder {
 public:
  explicit SaveFinder(std::span<const FileOperation> operations)
      : operations_(operations), logs_(logs_in(operations)) {}

  struct Writes {
    std::vector<Save> saves;
    std::vector<Save> side_writes;
  };

  Writes find() {
    for (size_t index = 0; index < operations_.size(); ++index) {
      const FileOperation& operation = operations_[index];
      if (operation.step > 0 && !operation.is_outside() && !logs_.contains(operation.path)) {
        take(index);
      }
    }
    add_logs();
    if (found_.empty()) return {};
    const Likeness best = std::ranges::max(found_, {}, &Found::likeness).likeness;
    // The last one may be a much larger export of the finished model.
    Bytes largest;
    for (size_t index = 0; index < std::max<size_t>(found_.size() - 1, 1); ++index) {
      if (found_[index].likeness == best) largest = std::max(largest, found_[index].save.written);
    }
    Writes writes;
    for (auto& [save, likeness] : found_) {
      if (save.written.count == 0) continue;
      save.looks_like_checkpoint = likeness != Likeness::none;
      if (likeness == Likeness::by_file || save.written * kSmallSaveRatio >= largest) {
        writes.saves.push_back(std::move(save));
      } else if (!save.in_background) {
        writes.side_writes.push_back(std::move(save));
      }
    }
    return writes;
  }

 private:
  struct Found {
    Save save;
    Likeness likeness = Likeness::none;
  };

  size_t save_at(int64_t step) {
    const auto [place, is_new] = by_step_.emplace(step, found_.size());
    if (is_new) found_.push_back({{.step = step}});
    return place->second;
  }

  size_t save_of(const FileOperation& operation, const std::string& call) {
    if (!operation.hooked && !found_.empty()) return latest_;
    if (!operation.in_background) return save_at(operation.step);
    const auto beside = by_step_.find(operation.step);
    // The training thread may write a file, and leave it to another to move that into place.
    if (beside != by_step_.end() && operation.call == FileCall::rename &&
        std::ranges::any_of(found_[beside->second].save.operations, [&](size_t index) {
          return operations_[index].path == operation.from;
        })) {
      return background_.emplace(beside->second);
    }
    if (background_) {
      const Save& save = found_[*background_].save;
      const bool may_start_a_save =
          operation.call != FileCall::write && operation.call != FileCall::fsync;
      if (!may_start_a_save || operations_[save.operations.back()].step == operation.step ||
          !save.shape.contains(call)) {
        return *background_;
      }
    }
    return background_.emplace(save_at(operation.step));
  }

  void take(size_t index) {
    const FileOperation& operation = operations_[index];
    if (index == 0 || operations_[index - 1].path != operation.path || name_.empty()) {
      name_ = final_name_of(operations_, index);
    }
    const std::string file = without_numbers(name_);
    const std::string call =
        fmt::format("{} {} {}", operation.rank.value_or(-1), name_of(operation.call), file);
    latest_ = save_of(operation, call);
    auto& [save, likeness] = found_[latest_];
    save.operations.push_back(index);
    save.shape.insert(call);
    save.in_background = save.in_background || operation.in_background;
    if (operation.written == 0) return;
    save.written.count += operation.written;
    save.files.insert(file);
    likeness =
        std::max(likeness, operation.in_checkpoint_phase ? Likeness::by_file : likeness_of(name_));
  }

  /// A job may append to a list of its checkpoints, and read that when it resumes.
  void add_logs() {
    for (size_t index = 0; index < operations_.size(); ++index) {
      const FileOperation& operation = operations_[index];
      if (!operation.in_background && logs_.contains(operation.path) &&
          by_step_.contains(operation.step)) {
        found_[by_step_.at(operation.step)].save.operations.push_back(index);
      }
    }
    for (Found& each : found_) std::ranges::sort(each.save.operations);
  }

  std::span<const FileOperation> operations_;
  std::set<std::string> logs_;
  std::vector<Found> found_;
  std::map<int64_t, size_t> by_step_;
  std::optional<size_t> background_;
  size_t latest_ = 0;
  std::string name_;
};

}  // namespace

std::set<std::string> logs_in(std::span<const FileOperation> operations) {
  struct Use {
    int64_t opened_at = 0;
    int64_t end = 0;
    bool grows = false;
    bool is_rewritten = false;
  };
  std::map<std::string, Use> uses;
  for (const FileOperation& operation : operations) {
    Use& use = uses[operation.path];
    if (operation.call == FileCall::open && !operation.appends) {
      use = {.opened_at = operation.step, .is_rewritten = use.is_rewritten || use.end > 0};
    } else if (operation.call == FileCall::rename) {
      use.is_rewritten = uses[operation.from].is_rewritten = true;
    } else if (operation.call == FileCall::write && operation.written > 0) {
      const bool is_kept_open =
          operation.step > use.opened_at && (!operation.in_background || use.opened_at == 0);
      use.grows = use.grows || operation.appends || is_kept_open;
      // An unhooked write, as through a mapping, is recorded as one of the whole file.
      const bool overwrites = operation.hooked ? !operation.appends && operation.offset < use.end
                                               : operation.written <= use.end;
      use.is_rewritten = use.is_rewritten || overwrites;
      use.end = operation.appends ? 0 : operation.offset + operation.written;
    }
    // A log may be written twice while the job starts, and the recorder's first look finds it
    // again.
    if (operation.step == 0) use.is_rewritten = false;
  }
  std::set<std::string> logs;
  for (const auto& [path, use] : uses) {
    if (use.grows && !use.is_rewritten) logs.insert(path);
  }
  return logs;
}

std::vector<Save> saves_in(std::span<const FileOperation> operations) {
  return SaveFinder(operations).find().saves;
}

std::vector<Save> side_writes_in(std::span<const FileOperation> operations) {
  return SaveFinder(operations).find().side_writes;
}

bool is_named_like_a_checkpoint(const std::string& path) {
  return likeness_of(path) != Likeness::none;
}

std::string final_name_of(std::span<const FileOperation> operations, size_t index) {
  std::string path = operations[index].path;
  const size_t end = std::min(operations.size(), index + kMaxRenameDistance);
  for (size_t later = index + 1; later < end; ++later) {
    const FileOperation& operation = operations[later];
    // Moving a finished checkpoint aside is a part of the next save.
    if (operation.step != operations[index].step && !operation.in_background &&
        !operations[index].in_background) {
      if (operation.rank == operations[index].rank) break;
    } else if (operation.call == FileCall::rename &&
               (path == operation.from || path.starts_with(operation.from + '/'))) {
      path = operation.path + path.substr(operation.from.size());
    }
  }
  return path;
}

}  // namespace stressrig
