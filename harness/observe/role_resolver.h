#pragma once

#include <map>
#include <string>

#include "harness/observe/process_table.h"

namespace stressrig {

/// Decides each process's rank and role.
///
/// A process has its parent's rank unless its own variables differ. A rank's trainer is the process
/// that claims to be, by reporting progress or joining a process group. Until one does, and in jobs
/// where none ever does, it is a guess: the process that a launcher gave the rank to, or a much
/// larger one below it, or one below a script that fails before it can be measured. Whatever stands
/// above a trainer is a launcher.
class RoleResolver {
 public:
  class Listener {
   public:
    Listener() = default;
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    virtual ~Listener() = default;

    /// A process with a rank waits to be let in.
    virtual void joined_rank(const JobProcess& member) = 0;
    /// Reports all that is known, the ends too, before a trainer is replaced.
    virtual void catch_up() = 0;
    virtual void restarted(int rank) = 0;
    /// `rank_before` is set if it was that rank's trainer.
    virtual void recast(const JobProcess& member, std::optional<int> rank_before) = 0;
  };

  RoleResolver(ProcessTable& table, Listener& listener) : table_(&table), listener_(&listener) {}

  /// The rank of a process that crashes before a launcher has started any rank.
  void use_default_rank(int rank) { default_rank_ = rank; }
  /// stressrig has started it: as that rank's trainer, or with none as a launcher.
  void launched(JobProcess& member, std::optional<int> rank, RankVariables variables);
  /// A process that has forked from `member.parent`, or that was found there.
  void appeared(JobProcess& member);
  void executed(JobProcess& member, RankVariables variables);
  void claimed(JobProcess& member, int rank);
  void became_loader(JobProcess& member, Role role);
  /// A process has raised an exception that nothing caught. It may be a trainer that did not live
  /// long enough to be taken for one.
  void raised(JobProcess& member) { promote_failed(member, true); }
  /// Likewise for all that have failed. Call it before their ends are reported.
  void consider_failures();
  void ended(const JobProcess& member);
  /// The next trainers are no successors of the ones so far.
  void forget_trainers() { trainers_.clear(); }

  /// Improves the guesses. Call it now and then.
  void reconsider();

 private:
  /// A rank's latest trainer.
  struct TrainerInfo {
    /// 0 once it has ended.
    pid_t pid = 0;
    std::string command_line;
    bool claimed = false;
    Duration seen_at{};
    bool piped = false;
    /// How it ended, and after how long.
    ExitStatus end;
    Duration life{};

    /// Whether `successor` is the rank started again, and not just the next line of a script.
    bool restarted_by(const JobProcess& successor) const {
      return pid == 0 &&
             (claimed || end.signal || (end.failed() && successor.command_line == command_line));
    }
  };

  void make_trainer(pid_t pid, int rank, bool claimed);
  void give_role(JobProcess& member, Role role, std::optional<int> rank);
  /// Whether it may yet be taken for its rank's trainer.
  bool is_candidate(const JobProcess& member) const;
  bool is_in_pipeline(const JobProcess& member) const;
  void promote_failed(JobProcess& member, bool crashed);
  void give_default_rank(JobProcess& member);
  void catch_up_before(JobProcess& newcomer);
  void install_trainer(JobProcess& member, int rank, bool claimed);
  bool may_replace_trainer(const JobProcess& member, int rank);
  bool may_guess(const JobProcess& member, int rank);

  ProcessTable* table_;
  Listener* listener_;
  std::map<int, TrainerInfo> trainers_;
  int default_rank_ = 0;
};

}  // namespace stressrig
