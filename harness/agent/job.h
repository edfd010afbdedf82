#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "harness/agent/conductor.h"
#include "harness/agent/rank.h"
#include "harness/host/owned_folder.h"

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

  /// All trainers have ended, and their helpers have too or have had time to.
  bool over() const;

  /// Ends whatever is left, and reports the rest. Gives the error of a fault that has just failed.
  std::optional<std::string> end();

  void add_waits(std::vector<pollfd>& waits) const;

 private:
  Command command() const;
  void note_end(pid_t pid, const ExitStatus& status);

  Launch plan_;
  const Host* host_;
  Reporter reporter_;
  OwnedFolder pages_;
  OwnedFolder work_;
  Fd reserved_port_;
  std::vector<std::unique_ptr<Rank>> ranks_;
  std::optional<Conductor> conductor_;
  std::optional<Duration> trainers_ended_at_;
  Duration next_tick_{};
};

}  // namespace stressrig
