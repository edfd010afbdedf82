#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/host/own_cgroup.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Tracks the OOM counters of cgroups that stressrig did not create, such as Slurm's or a
/// container's. The kernel counts a kill in the victim's cgroup whichever limit was reached, even
/// when the whole host ran out of memory.
///
/// Such a cgroup may contain processes from outside the job. A kill is therefore attributed to a
/// member only if that member was found dying just as the counter rose.
class OuterCgroups {
 public:
  OuterCgroups();
  /// Takes the contents of /proc/self/mountinfo and /proc/self/cgroup.
  OuterCgroups(std::string mounts, const std::string& membership);

  /// Notes which cgroup a member is in now.
  void locate(const JobProcess& member);
  std::optional<CgroupPath> cgroup_of(pid_t pid) const;

  /// Call this often, and always between a member's death and `take_kill`.
  void poll(const std::list<JobProcess>& members);
  /// Forgets a member that has exited. Returns the OOM kill if the member died of one.
  std::optional<OomKill> take_kill(const JobProcess& member);

 private:
  struct Counter {
    CgroupPath cgroup;
    int64_t kills = 0;
    /// The count of the parent cgroup and its whole subtree. It is used once the cgroup itself has
    /// been removed.
    int64_t kills_around = 0;
    int64_t unclaimed = 0;
    Duration rose_at{};
    std::optional<Bytes> limit;
  };

  Counter* counter_for(const std::string& membership);
  static void read(Counter& counter);

  std::string mounts_;
  /// Keyed by the contents of /proc/PID/cgroup.
  std::map<std::string, Counter> counters_;
  std::map<pid_t, Counter*> places_;
  std::set<pid_t> suspects_;
  Counter* own_ = nullptr;
};

}  // namespace stressrig
