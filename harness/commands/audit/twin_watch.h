#pragma once

#include <optional>
#include <string>

#include "harness/commands/audit/audit.h"
#include "harness/commands/audit/recording.h"

namespace stressrig {

struct TwinLimits {
  /// The twin is ended a few steps after this many saves. By default a short one runs to its end.
  std::optional<int64_t> saves;
  std::optional<Duration> deadline;
  /// The user has not said whether the command is started for each rank or for each node.
  bool may_guess_per = false;
};

/// Follows the undisturbed run. Decides when it has shown enough, and says how much disk space the
/// audit needs.
class TwinWatch {
 public:
  /// Without `disk`, the folder that holds the recording, nothing is said about space.
  TwinWatch(const Plan& plan, const JobRecording& recording, const TwinLimits& limits,
            const AuditListener& listener, std::optional<fs::path> disk)
      : plan_(&plan),
        recording_(&recording),
        limits_(limits),
        listener_(&listener),
        disk_(std::move(disk)) {}

  bool has_seen_enough(const History& history);

  /// Why the audit cannot go on.
  const std::optional<std::string>& problem() const { return problem_; }
  int ranks() const { return ranks_; }

 private:
  void look_at_saves(const JobView& view);
  void state_disk_use(const fs::path& disk, Bytes save, int64_t count);

  const Plan* plan_;
  const JobRecording* recording_;
  TwinLimits limits_;
  const AuditListener* listener_;
  std::optional<fs::path> disk_;
  std::optional<std::string> problem_;
  int ranks_ = 0;
  size_t seen_ = 0;
  Duration next_look_{};
  int64_t saves_ = 0;
  Bytes written_;
  std::optional<int64_t> stop_at_;
  /// Set once the disk use has been stated, and true if that was for a save like a checkpoint.
  std::optional<bool> stated_for_;
};

}  // namespace stressrig
