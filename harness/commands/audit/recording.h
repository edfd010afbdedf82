#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "injectors/files/saves.h"

namespace stressrig {

/// What the undisturbed run has shown about the job.
struct JobRecording {
  std::vector<FileOperation> operations;
  /// The saves after which the job took another step.
  std::vector<Save> saves;
  /// One of each kind of smaller write, such as of a status file or a cache. The job may read
  /// those too when it resumes. Their indices follow those of `saves`.
  std::vector<Save> side_writes;
  /// There were too many kinds for `side_writes`.
  std::set<std::string> unswept_files;
  int64_t steps = 0;
  /// The steps at which an epoch ended.
  std::set<int64_t> epoch_ends;
  /// The audit has ended the job after the saves that it needs.
  bool is_cut_short = false;
  /// The job is known to report when it enters the optimizer.
  bool has_phases = false;
  /// The operations have their changes, so any state of the work folder can be rebuilt.
  bool has_changes = false;

  /// Fills in `saves` and `side_writes`. Returns why the job cannot be audited, if it cannot.
  std::optional<std::string> find_saves();
  void choose_side_writes();
  /// Set if the job has tried to replace a checkpoint of the user's.
  std::optional<std::string> refusal() const;
  /// The checkpoints that the job has left outside its work folder.
  std::set<std::string> checkpoints_outside() const;
  /// Globs of the files that the job has left from its last save on, without its logs.
  std::vector<std::string> last_outputs() const;

  bool is_side_write(size_t index) const { return index >= saves.size(); }
  const Save& write_at(size_t index) const {
    return is_side_write(index) ? side_writes[index - saves.size()] : saves[index];
  }
  /// How many saves have begun before this step.
  size_t saves_before(int64_t step) const;

  /// The saves to take apart: one for each way in which the job saves. The first save of a file
  /// counts only if there is no other, since no checkpoint precedes it.
  std::vector<size_t> saves_to_sweep() const;
  /// The earliest step from which the job may resume once this many saves are complete.
  int64_t oldest_resume_after(size_t count) const;
  /// The step of the next save, or the last step.
  int64_t step_after(size_t save) const;
};

}  // namespace stressrig
