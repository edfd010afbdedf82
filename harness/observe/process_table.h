#pragma once

#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/process.h"
#include "harness/model/observation.h"
#include "probe/page.h"

namespace stressrig {

/// What a process's variables say of its rank.
struct RankVariables {
  int rank = probe::kNoRank;
  int local_rank = probe::kNoRank;

  friend bool operator==(RankVariables, RankVariables) = default;
};

/// One process of the job.
struct JobProcess {
  pid_t pid = 0;
  pid_t parent = 0;
  /// Nothing if it had gone before it was heard of.
  std::optional<Process> process;
  Duration seen_at = monotonic_now();
  std::string program;
  /// Its first argument, less folders. For a script that is run by its name, this is the shell.
  std::string invoked_as;
  /// Nothing until its probe has reported.
  std::optional<probe::ProgramInfo> kind;
  /// Its parent has put a new pipe on its output. A shell then never sees its exit status.
  bool piped = false;
  /// When it last ran another program.
  Duration executed_at{};
  /// Never recorded: it may hold secrets.
  std::string command_line;

  RankVariables variables;
  std::optional<int> rank;
  /// Nothing for a fault's helper, of which nothing is observed.
  std::optional<Role> role = Role::child;
  /// stressrig started it.
  bool launched = false;
  /// A trainer that has said so itself. Others are a guess, until a better one comes.
  bool claimed = false;
  /// A fault refers to it.
  bool pinned = false;

  /// The signals that processes of the job sent it, a bit for each, and the last sender.
  uint64_t signals = 0;
  pid_t sender = 0;
  bool exit_start = false;

  std::optional<ExitStatus> end;
  std::optional<Duration> missing_since;
  bool marked_ended = false;
  bool end_reported = false;

  bool is_python() const { return kind && kind->python_runtime != 0; }
  bool dying() const { return end || !process || process->dying(); }
  /// A process of the job has asked it to end.
  bool told_to_end() const;
  ProcessExit exit() const;
};

/// The known processes of a job on this node, and how each ended. That is learnt by reaping, by
/// finding a zombie, or from the probe in the parent that reaped it.
class ProcessTable {
 public:
  /// All members are below `root`.
  explicit ProcessTable(pid_t root) : root_(root) {}

  /// Null if the table is full, or if `pid` lives outside the job. The last places are kept for
  /// vital ones, such as trainers.
  JobProcess* add(pid_t pid, pid_t parent, bool is_vital);
  /// How often it has been full since the last call.
  int64_t take_turned_away() { return std::exchange(turned_away_, 0); }
  /// The latest with that id, unless its end has been reported.
  JobProcess* find(pid_t pid);
  /// Nearest first.
  std::vector<JobProcess*> ancestors_of(const JobProcess& member);
  std::list<JobProcess>& members() { return members_; }
  const std::list<JobProcess>& members() const { return members_; }

  /// Ignored unless `pid` is known and was not known to have ended.
  void note_end(pid_t pid, const ExitStatus& status);
  /// `target` is as `kill` takes it.
  void note_signal(pid_t sender, pid_t target, int signal);
  /// Looks for processes that have ended and that are not ours to reap.
  void look_for_ends();
  /// The harness is about to end all that are still running. One that is already on its way out
  /// is not condemned: its end is its own.
  void mark_ended_by_harness();
  /// Those that have gone and whose end nobody reported get an unknown one.
  void close();

  /// Ends that have not been taken yet, in an order in which they can have caused each other. The
  /// pointers last until the next call; those to pinned members, as long as the table.
  std::vector<JobProcess*> take_ends();

 private:
  pid_t root_;
  std::list<JobProcess> members_;
  int64_t turned_away_ = 0;
};

/// Reads `program`, `invoked_as` and `command_line` again, as after exec.
void describe(JobProcess& member);

}  // namespace stressrig
