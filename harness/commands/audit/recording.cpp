#include "harness/commands/audit/recording.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/error.h"
#include "core/glob.h"
#include "core/secrets/secrets.h"
#include "core/text.h"

namespace stressrig {
namespace {

constexpr size_t kMaxSweptSaves = 3;
constexpr size_t kMaxSweptSideWrites = 4;
constexpr const char* kUseWorkFolder =
    "Give the job '${STRESSRIG_WORK_DIR}' as the folder for its checkpoints, in single quotes";

std::string list_paths(const std::set<std::string>& paths) {
  return printable(hidden(join({paths.begin(), paths.end()}, ", ")), 400);
}

/// The files that operations from `first` on have written, and that later ones have not removed.
std::set<std::string> files_left(std::span<const FileOperation> operations, const auto& counts) {
  std::set<std::string> files;
  for (const FileOperation& operation : operations) {
    const bool was_listed = files.erase(operation.from) > 0;
    if (operation.call == FileCall::rename) {
      // '0' is the character after '/'.
      for (const std::string& file : std::vector(files.lower_bound(operation.from + '/'),
                                                 files.lower_bound(operation.from + '0'))) {
        files.erase(file);
        files.insert(operation.path + file.substr(operation.from.size()));
      }
    }
    if (operation.call == FileCall::unlink) {
      files.erase(operation.path);
    } else if (was_listed || counts(operation)) {
      files.insert(operation.path);
    }
  }
  return files;
}

std::set<std::string> written_outside(std::span<const FileOperation> operations,
                                      bool only_checkpoints) {
  std::set<std::string> files = files_left(operations, [&](const FileOperation& operation) {
    return operation.step > 0 && operation.is_outside() && !operation.appends &&
           !operation.path.starts_with("/dev/") &&
           (!only_checkpoints || is_named_like_a_checkpoint(operation.path));
  });
  std::erase_if(files, [](const std::string& path) { return !path.starts_with('/'); });
  return files;
}

}  // namespace

std::optional<std::string> JobRecording::refusal() const {
  const auto refused = std::ranges::find_if(operations, &FileOperation::refused);
  if (refused == operations.end()) return std::nullopt;
  return fmt::format(
      "the job saves outside its work folder: it was about to change {}, which existed before the "
      "audit, and was not allowed to. Move that file away if it is no checkpoint. {}",
      list_paths({refused->is_outside() ? refused->path : refused->from}), kUseWorkFolder);
}

std::set<std::string> JobRecording::checkpoints_outside() const {
  return written_outside(operations, true);
}

std::optional<std::string> JobRecording::find_saves() {
  if (steps == 0) {
    return "the job took no training step that stressrig could see. It may have resumed from a "
           "finished checkpoint outside its work folder. A job that uses neither PyTorch nor Keras "
           "must report its steps";
  }
  saves = saves_in(operations);
  const bool has_saved = !saves.empty();
  if (is_cut_short && has_saved && saves.back().in_background) saves.pop_back();
  std::erase_if(saves, [&](const Save& save) { return save.step >= steps; });
  if (!saves.empty()) {
    choose_side_writes();
    return std::nullopt;
  }
  const std::set<std::string> outside =
      has_saved ? checkpoints_outside() : written_outside(operations, false);
  if (!outside.empty()) {
    return fmt::format("the job saves outside its work folder: it wrote {}. {}",
                       list_paths(outside), kUseWorkFolder);
  }
  if (has_saved) {
    return fmt::format(
        "the job saves only after the last of its {} steps, so it has nothing to resume from. Make "
        "it save more often",
        steps);
  }
  const std::set<std::string> logs = logs_in(operations);
  return fmt::format("the job saved nothing in its {} steps{}. Make it save every few steps. {}",
                     steps, logs.empty() ? "" : "; it only appended to " + list_paths(logs),
                     kUseWorkFolder);
}

void JobRecording::choose_side_writes() {
  std::vector<Save> all = side_writes_in(operations);
  std::erase_if(all, [&](const Save& write) { return write.step >= steps; });
  // Those that follow a checkpoint come first, since a job may read them only when it resumes.
  std::ranges::stable_partition(
      all, [&](const Save& write) { return oldest_resume_after(saves_before(write.step)) > 0; });
  std::set<std::string> swept;
  for (Save& write : all) {
    if (std::ranges::includes(swept, write.files)) continue;
    if (side_writes.size() < kMaxSweptSideWrites) {
      swept.insert(write.files.begin(), write.files.end());
      side_writes.push_back(std::move(write));
    } else {
      std::ranges::set_difference(write.files, swept,
                                  std::inserter(unswept_files, unswept_files.end()));
    }
  }
}

size_t JobRecording::saves_before(int64_t step) const {
  return static_cast<size_t>(
      std::ranges::count_if(saves, [&](const Save& save) { return save.step < step; }));
}

std::vector<std::string> JobRecording::last_outputs() const {
  const std::set<std::string> logs = logs_in(operations);
  const auto tail = std::span(operations).subspan(saves_in(operations).back().operations.front());
  std::vector<std::string> globs;
  for (const std::string& path : files_left(tail, [&](const FileOperation& operation) {
         return operation.written > 0 && !operation.is_outside() && !logs.contains(operation.path);
       })) {
    if (!path.starts_with('/')) {
      globs.push_back(fmt::format("{}/{}", kWorkDirVariable, escape_glob(path)));
    }
  }
  return globs;
}

std::vector<size_t> JobRecording::saves_to_sweep() const {
  std::vector<size_t> chosen;
  for (size_t index = 0; index < saves.size(); ++index) {
    const auto has_its_files = [&](const Save& other) {
      return std::ranges::find_first_of(other.files, saves[index].files) != other.files.end();
    };
    const bool is_first = std::ranges::none_of(std::span(saves).first(index), has_its_files);
    if (is_first &&
        (index == 0 ? saves.size() > 1
                    : std::ranges::any_of(std::span(saves).subspan(index + 1), has_its_files))) {
      continue;
    }
    const auto is_within = [&](size_t inner, size_t outer) {
      return std::ranges::includes(saves[outer].shape, saves[inner].shape);
    };
    if (std::ranges::any_of(chosen, [&](size_t other) { return is_within(index, other); })) {
      continue;
    }
    std::erase_if(chosen, [&](size_t other) { return is_within(other, index); });
    if (chosen.size() < kMaxSweptSaves) chosen.push_back(index);
  }
  return chosen;
}

int64_t JobRecording::oldest_resume_after(size_t count) const {
  // A job may also save files that it never resumes from, such as its best model. So the latest
  // save of any one file will do.
  std::map<std::string, std::vector<size_t>> by_file;
  for (size_t index = 0; index < saves.size(); ++index) {
    for (const std::string& file : saves[index].files) by_file[file].push_back(index);
  }
  const bool has_one_checkpoint =
      std::ranges::count(saves, true, &Save::looks_like_checkpoint) == 1;
  std::optional<size_t> oldest;
  for (const std::vector<size_t>& uses : std::views::values(by_file)) {
    const bool is_the_checkpoint = has_one_checkpoint && saves[uses.front()].looks_like_checkpoint;
    if (uses.size() == 1 && saves.size() > 1 && !is_the_checkpoint) continue;
    const auto next = std::ranges::lower_bound(uses, count);
    if (next == uses.begin()) return 0;
    oldest = std::min(*std::prev(next), oldest.value_or(SIZE_MAX));
  }
  if (count == 0) return 0;
  const size_t index = oldest.value_or(count - 1);
  // A background thread writes a state that is from some earlier step.
  if (saves[index].in_background) return index == 0 ? 1 : saves[index - 1].step;
  return saves[index].step;
}

int64_t JobRecording::step_after(size_t save) const {
  return save + 1 < saves.size() ? saves[save + 1].step : steps;
}

}  // namespace stressrig
