#pragma once

#include <list>
#include <optional>
#include <vector>

#include "core/observation.h"
#include "core/process.h"

namespace stressrig {

/// The known processes of one rank, and how each ended. The agent learns that by reaping its own
/// children and orphans, by finding a zombie, or from the probe in the parent that reaped it.
class ProcessTable {
 public:
  /// Null unless `pid` is new and below this process. One without a role is a fault's helper, of
  /// which nothing is observed. The pointer stays valid as long as the table.
  const Process* add(pid_t pid, std::optional<Role> role);

  /// Ignored unless `pid` is known and was not known to have ended.
  void note_end(pid_t pid, const ExitStatus& status);

  /// Looks for processes that have ended and that are not ours to reap.
  void look_for_ends();

  /// The harness is about to end all that are still running. One that is already on its way out
  /// is not condemned: its end is its own.
  void condemn_the_living();

  /// No process is left. Those whose end nobody reported get an unknown one.
  void close();

  /// Exits that have not been taken yet, the trainer's last.
  std::vector<ProcessExit> take_exits();

  /// The job's processes that have not ended, oldest first; only those of `role` if it is given.
  std::vector<const Process*> living(std::optional<Role> role = std::nullopt) const;

  std::optional<ExitStatus> end_of(pid_t pid) const;

 private:
  struct Entry {
    Process process;
    std::optional<Role> role;
    std::optional<ExitStatus> end;
    std::optional<Duration> missing_since;
    bool condemned = false;
    bool taken = false;
  };

  std::list<Entry> entries_;
};

}  // namespace stressrig
