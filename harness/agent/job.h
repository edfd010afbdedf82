#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/spawn.h"
#include "harness/agent/conductor.h"
#include "harness/agent/rank.h"
#include "harness/host/owned_folder.h"
#include "harness/protocol/link.h"

namespace stressrig {

/// This node's ranks and faults, with the folders and the port that they use.
class Job {
 public:
  Job(Launch plan, const Host& host, const fs::path& work_parent, Link& link);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  void launch();

  /// Reaps, observes, and lands the faults that are due.
  void advance();

  /// The attempt is due to be ended: all trainers and launched processes have ended, and their
  /// helpers have too or have had time to; or it was told to end, and its grace is up.
  bool over() const;

  void tell_to_end(const EndAttempt& request);

  /// Ends whatever is left, and reports the rest. Gives the error of a fault that has just failed.
  std::optional<std::string> end();

  /// After `end`.
  void restart(const Action& action);

  /// After the last `end`: moves the work folder to where the plan wants it, if anywhere.
  void hand_over_work() const;

  std::vector<Stacks> take_stacks() { return monitor_.take_stacks(); }
  void add_waits(std::vector<pollfd>& waits) const;

 private:
  /// With a rank, for `per: rank` and the built-in workload.
  Command command_for(std::optional<int> rank) const;
  void start(Rank* rank);
  void start_all();
  void fetch_output();

  /// What one launched process and all below it write to.
  struct Output {
    std::optional<int> rank;
    Fd pipe;
  };

  Launch plan_;
  const Host* host_;
  Reporter reporter_;
  ProbeFolder pages_;
  OwnedFolder work_;
  Fd reserved_port_;
  Monitor monitor_;
  std::vector<Output> outputs_;
  std::vector<std::unique_ptr<Rank>> ranks_;
  std::optional<Conductor> conductor_;
  std::optional<Duration> ended_at_;
  std::optional<Duration> told_to_end_by_;
  bool running_ = false;
  int restarts_ = 0;
};

}  // namespace stressrig
