#pragma once

// Lists the ways in which each check makes the job die.

#include <functional>
#include <vector>

#include "core/json.h"
#include "harness/commands/audit/audit_result.h"
#include "harness/commands/audit/recording.h"
#include "injectors/files/folder_state.h"

namespace stressrig {

struct AuditTrial {
  AuditPoint point;
  /// As a scenario lists them.
  Json faults;
  /// Builds the work folder that those faults leave. If it is set, the job is only started on that
  /// folder, which saves running it up to the fault.
  std::function<FolderState()> state;
  /// The save or the side write that the point is in.
  std::optional<size_t> save;
  /// The job has lost a checkpoint if it resumes from an earlier step.
  int64_t oldest_resume = 0;
  /// The most steps that the job can have taken when it dies.
  int64_t crash_step = 0;
  /// How many times it dies.
  int deaths = 1;
  /// The resumed job may be ended after this many steps.
  int64_t enough_steps = INT64_MAX;
};

/// `counts_on` says that the job's step numbers go on from its checkpoint after a restart.
std::vector<AuditTrial> resume_trials(const JobRecording& job, bool counts_on);
std::vector<AuditTrial> preempt_trials(const JobRecording& job);
/// For the other three checks.
std::vector<AuditTrial> save_trials(AuditCheckName check, const JobRecording& job);

/// A kill just before the save, or after it. They show how the job resumes when nothing is torn.
/// A side write has only the one after it.
AuditTrial trial_beside(const JobRecording& job, size_t save, bool is_after);

}  // namespace stressrig
