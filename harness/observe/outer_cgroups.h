#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/host/own_cgroup.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Follows the OOM counters of cgroups that are somebody else's, such as Slurm's or a container's.
/// The kernel counts a kill in its victim's cgroup, whichever limit was reached, the host's too.
///
/// Such a cgroup may hold strangers. So a kill counts as a member's only if that member was found
/// dying just as the counter rose.
class OuterCgroups {
 public:
  OuterCgroups();
  /// From the text of /proc/self/mountinfo and /proc/self/cgroup.
  OuterCgroups(std::string mounts, const std::string& membership);

  /// Notes which cgroup a member is in now.
  void locate(const JobProcess& member);
  std::optional<CgroupPath> cgroup_of(pid_t pid) const;

  /// Call it often, and always between a member's death and `take_kill`.
  void poll(const std::list<JobProcess>& members);
  /// Forgets an ended member. Gives the kill if it died of one.
  std::optional<OomKill> take_kill(const JobProcess& member);

 private:
  struct Counter {
    CgroupPath cgroup;
    int64_t kills = 0;
    /// Of its parent with all below, which stands in once the cgroup itself has been removed.
    int64_t kills_around = 0;
    int64_t unclaimed = 0;
    Duration rose_at{};
    std::optional<Bytes> limit;
  };

  Counter* counter_for(const std::string& membership);
  static void read(Counter& counter);

  std::string mounts_;
  /// By the text of /proc/PID/cgroup.
  std::map<std::string, Counter> counters_;
  std::map<pid_t, Counter*> places_;
  std::set<pid_t> suspects_;
  Counter* own_ = nullptr;
};

}  // namespace stressrig
