// Format 1 has no end marker, so a journal that was truncated between two lines looks complete. Two
// facts reveal the truncation. `run` ends every process of the job and records its exit. And
// result.json lists the attempts, the ranks with their exits, and the faults.

#include "harness/record/journal_check.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "harness/record/file_names.h"

namespace stressrig {
namespace {

bool has_exit(const RankResult& rank) {
  return rank.status.code || rank.status.signal;
}

class ObservationTally {
 public:
  void add(const Observation& observation) {
    max_seq_ = std::max(max_seq_, observation.seq);
    if (observation.attempt > attempts_) running_.clear();
    attempts_ = std::max(attempts_, observation.attempt);
    if (observation.rank) ranks_.insert(*observation.rank);
    const Event& event = observation.event;
    if (is_from_the_node(event)) silent_nodes_.erase(observation.node);
    if (const auto* start = std::get_if<ProcessStart>(&event)) {
      running_[{observation.node, start->pid}] = start->process;
      started_attempt_ = std::max(started_attempt_, observation.attempt);
    } else if (const auto* exit = std::get_if<ProcessExit>(&event)) {
      running_.erase({observation.node, exit->pid});
      if (observation.rank && exit->process == Role::trainer) {
        ended_ranks_.insert(*observation.rank);
      }
    } else if (std::holds_alternative<NodeSilent>(event)) {
      silent_nodes_.insert(observation.node);
    } else if (std::holds_alternative<Dropped>(event) && observation.node.empty()) {
      // `watch` has dropped the middle of the journal, which may have contained exits.
      has_gap_ = true;
    }
  }

  std::optional<std::string> missing_lines(const RunResult& result, int64_t lines) const {
    if (lines == 0) return "it is empty";
    if (!has_gap_ && lines <= max_seq_) {
      return fmt::format("it has {} of its first {} lines", lines, max_seq_ + 1);
    }
    if (!result.ranks.empty() && ranks_.empty()) return "it ends before any rank starts";
    if (attempts_ < std::ssize(result.attempts)) {
      return fmt::format("it ends in attempt {} of {}", attempts_, result.attempts.size());
    }
    for (const RankResult& rank : result.ranks) {
      if (has_exit(rank) && !has_gap_ && ranks_.contains(rank.rank) &&
          !ended_ranks_.contains(rank.rank)) {
        return fmt::format("it ends before rank {} exits", rank.rank);
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> missing_exit(const RunResult& result, JournalUse use) const {
    // A timeout may fall between the decision to restart and the start of the new attempt.
    const bool ran =
        result.completed() || (!result.attempts.empty() && result.attempts.back().steps > 0);
    if (started_attempt_ < (ran ? attempts_ : 1)) {
      return fmt::format("it ends before attempt {} starts", started_attempt_ + 1);
    }
    for (const auto& [process, role] : running_) {
      const auto& [node, pid] = process;
      const bool decides_outcome = role == Role::trainer || role == Role::launcher;
      const bool is_due = use == JournalUse::replay ? role != Role::child : decides_outcome;
      if (is_due && !was_lost(node, result)) {
        return fmt::format("it ends before the {} with pid {} exits", name_of(role), pid);
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> missing_rank(const RunResult& result) const {
    for (const RankResult& rank : result.ranks) {
      if (!ranks_.contains(rank.rank)) {
        return fmt::format("it has no observations of rank {}", rank.rank);
      }
    }
    return std::nullopt;
  }

 private:
  /// A lost node reports no exits. A run may end before the node's silence is long enough to be
  /// recorded, but such a run has not completed.
  bool was_lost(const std::string& node, const RunResult& result) const {
    const auto never_exited = [&](const RankResult& rank) {
      return rank.node == node && (!has_exit(rank) || attempts_ > 1);
    };
    return silent_nodes_.contains(node) || (!result.nodes.empty() && !result.completed() &&
                                            std::ranges::any_of(result.ranks, never_exited));
  }

  int64_t max_seq_ = 0;
  int attempts_ = 1;
  bool has_gap_ = false;
  /// The latest attempt in which a process has started.
  int started_attempt_ = 0;
  std::set<int> ranks_;
  std::set<int> ended_ranks_;
  /// The processes still running in the latest attempt, by node and pid.
  std::map<std::pair<std::string, int>, Role> running_;
  std::set<std::string> silent_nodes_;
};

void refuse_journal(const fs::path& file, const std::optional<std::string>& lack) {
  if (!lack) return;
  throw InputError("{} is incomplete: {}, though the run was finished", printable(file.string()),
                   *lack);
}

void check_observations(const StoredRun& run, const RunResult& result, JournalUse use) {
  ObservationTally tally;
  const JournalExtent extent =
      run.read_observations([&](const Observation& observation) { tally.add(observation); });
  if (!result.outcome) return;
  const fs::path file = run.dir() / kObservationsFile;
  refuse_journal(file, tally.missing_lines(result, extent.lines));
  // Only `run` gives a verdict. `watch` leaves the job's processes alone, and they may outlive it.
  if (result.verdict) refuse_journal(file, tally.missing_exit(result, use));
  if (use != JournalUse::replay) return;
  refuse_journal(file, tally.missing_rank(result));
  if (extent.torn) refuse_journal(file, "its last line is cut short");
}

void check_fault_journal(const StoredRun& run, const RunResult& result) {
  std::set<std::pair<std::string, int>> fired;
  size_t limits = 0;
  const JournalExtent extent = run.read_faults([&](const FaultEntry& entry) {
    const auto* fault = std::get_if<FaultRecord>(&entry.record);
    if (fault == nullptr) {
      ++limits;
    } else if (fault->state == FaultState::fired) {
      fired.emplace(fault->kind, fault->rank);
    }
  });
  const fs::path file = run.dir() / kFaultsFile;
  for (const FaultResult& fault : result.faults) {
    if (fault.fired && !fired.contains({fault.kind, fault.rank})) {
      refuse_journal(file, printable(fmt::format("it lacks {} on {}", fault.kind, fault.target())));
    }
  }
  if (limits < result.limits.size()) refuse_journal(file, "it lacks a limit that was set");
  if (extent.torn) refuse_journal(file, "its last line is cut short");
}

}  // namespace

void check_journals(const StoredRun& run, const RunResult& result, JournalUse use) {
  check_observations(run, result, use);
  if (result.outcome && use == JournalUse::replay) check_fault_journal(run, result);
}

}  // namespace stressrig
