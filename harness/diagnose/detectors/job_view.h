#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/node_views.h"
#include "harness/model/observation.h"

namespace stressrig {

/// A line in which a rank printed a symptom.
struct LogMatch {
  Symptom symptom;
  std::string line;
  Duration time;
  int64_t step;
};

struct ExitRecord {
  ProcessExit exit;
  Duration time;
  int64_t step;
  /// The kill that its memory group counted just before.
  std::optional<OomKill> oom;

  /// Something else failed first and the job then ended it, or it does not matter by itself.
  bool excused = false;
  /// It had begun to exit on an uncaught exception, whatever became of it then.
  bool raised = false;
  std::string node;

  /// It failed by itself: not at the harness's hand, and not as a matter of course.
  bool is_failure() const {
    return raised || (exit.status.failed() && !exit.ended_by_harness && !excused);
  }
  /// It gave up on an error of its own accord, by exception, exit code or abort.
  bool is_error_exit() const;
};

/// A trainer's start on its way out.
struct ExitStart {
  int pid;
  Duration time;
  std::optional<std::string> error;
};

/// One rank; or, in the same shape, the launchers with all else that belongs to no rank.
struct RankView {
  std::string node;
  Progress progress;
  ResourceLimits resource_limits;
  std::map<std::string, std::string> notes;
  /// The first sighting of each symptom, in order.
  std::vector<LogMatch> symptoms;
  std::string last_line;
  /// The most recent ones, and always the trainer's.
  std::vector<ExitRecord> exits;
  std::optional<int> trainer_pid;
  std::optional<ExitStart> exit_start;
  /// When its trainer first caught SIGTERM from outside.
  std::optional<Duration> told_to_end;
  /// The latest reports since its last step.
  std::deque<Activity> activity;

  const ExitRecord* trainer_exit() const;

  /// The error that the rank was failing with, if it printed one in its last steps. A broken
  /// loader connection counts only where there is nothing else.
  const LogMatch* last_error() const;
  bool lost_a_peer() const;
  /// One of its processes has failed, or its trainer is about to.
  bool in_trouble() const;

  /// The latest sighting of each symptom, in order.
  std::vector<LogMatch> recent;
  /// Kills that no death has accounted for yet.
  std::vector<std::pair<Duration, OomKill>> unclaimed_kills;
};

/// Whether something at `step` is close enough before `later` to be the reason for it. Loaders work
/// a few steps ahead.
bool shortly_before(int64_t step, int64_t later);

/// One step as each rank reported it.
using StepReports = std::map<int, StepReport>;

/// The state of one attempt of a job, folded from its observations. All detectors share it.
class JobView {
 public:
  void update(const Observation& observation);

  const std::map<int, RankView>& ranks() const { return ranks_; }
  const RankView& launcher() const { return launcher_; }
  const NodeViews& nodes() const { return nodes_; }

  /// The node had not been seen to finish its part of the job.
  bool has_work_on(const std::string& node) const;

  /// One with work is silent.
  bool lacks_a_node() const;

  /// The steps that all ranks have finished.
  int64_t common_step() const;

  /// Some rank has printed that it has lost a peer.
  bool has_complaints() const { return has_complaints_; }

  /// The launcher for no rank.
  const RankView& of(std::optional<int> rank) const { return rank ? ranks_.at(*rank) : launcher_; }

  /// What the lowest rank that said so says about `key`.
  std::optional<std::string> note(const std::string& key) const;
  /// No rank of the job is on another node, as far as the job has said.
  bool sees_all_ranks() const;
  /// The step that the latest observation has completed on all ranks. Mostly empty.
  const StepReports& round() const { return round_; }

 private:
  void see_step(int rank, const StepReport& report);
  void see_start(const Observation& observation, const ProcessStart& start);
  void see_exit(RankView& rank, const ProcessExit& exit, const Observation& observation);
  bool is_excused(const RankView& rank, const ExitRecord& exit_record) const;
  void borrow_words(RankView& rank, Duration time);

  std::map<int, RankView> ranks_;
  RankView launcher_;
  NodeViews nodes_;
  /// By node and pid.
  std::map<std::pair<std::string, int>, int> trainers_;
  bool has_complaints_ = false;
  std::map<int64_t, StepReports> open_rounds_;
  StepReports round_;
};

}  // namespace stressrig
