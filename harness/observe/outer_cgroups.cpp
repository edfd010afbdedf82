#include "harness/observe/outer_cgroups.h"

#include <algorithm>
#include <csignal>

namespace stressrig {
namespace {

/// The kernel sends SIGKILL immediately after it counts a kill.
constexpr Duration kKillFollowsCount = std::chrono::milliseconds(250);
constexpr size_t kMaxCgroups = 256;

int64_t kills_around(CgroupPath cgroup) {
  if (!cgroup.v2 || cgroup.folder == cgroup.mount) return 0;
  cgroup.folder = cgroup.folder.parent_path();
  return cgroup.oom_kills(true).value_or(0);
}

}  // namespace

OuterCgroups::OuterCgroups()
    : OuterCgroups(try_read_file("/proc/self/mountinfo").value_or(""),
                   try_read_file("/proc/self/cgroup").value_or("")) {}

OuterCgroups::OuterCgroups(std::string mounts, const std::string& membership)
    : mounts_(std::move(mounts)), own_(counter_for(membership)) {}

OuterCgroups::Counter* OuterCgroups::counter_for(const std::string& membership) {
  if (const auto known = counters_.find(membership); known != counters_.end()) {
    return &known->second;
  }
  const auto cgroup = locate_cgroup(membership, mounts_);
  if (!cgroup || counters_.size() >= kMaxCgroups) return nullptr;
  return &(counters_[membership] = {.cgroup = *cgroup,
                                    .kills = cgroup->oom_kills(false).value_or(0),
                                    .kills_around = kills_around(*cgroup),
                                    .limit = cgroup->least_limit()});
}

void OuterCgroups::locate(const JobProcess& member) {
  // /proc shows a dying process in the root cgroup.
  const auto membership = member.process ? member.process->read("cgroup") : std::nullopt;
  if (membership && !member.dying()) {
    places_[member.pid] = counter_for(*membership);
  } else {
    const auto parent = places_.find(member.parent);
    places_.try_emplace(member.pid, parent != places_.end() ? parent->second : own_);
  }
}

std::optional<CgroupPath> OuterCgroups::cgroup_of(pid_t pid) const {
  const auto place = places_.find(pid);
  const Counter* counter = place != places_.end() ? place->second : own_;
  return counter != nullptr ? std::optional(counter->cgroup) : std::nullopt;
}

void OuterCgroups::read(Counter& counter) {
  const int64_t around = kills_around(counter.cgroup);
  const auto kills = counter.cgroup.oom_kills(false);
  const int64_t rise = kills ? *kills - counter.kills : around - counter.kills_around;
  counter.kills = kills.value_or(counter.kills);
  counter.kills_around = around;
  if (rise <= 0) return;
  counter.unclaimed =
      rise + (monotonic_now() < counter.rose_at + kKillFollowsCount ? counter.unclaimed : 0);
  counter.rose_at = monotonic_now();
  if (kills) counter.limit = counter.cgroup.least_limit();
}

void OuterCgroups::poll(const std::list<JobProcess>& members) {
  std::set<Counter*> in_use{own_};
  for (const auto& [pid, counter] : places_) in_use.insert(counter);
  for (Counter* counter : in_use) {
    if (counter != nullptr) read(*counter);
  }
  for (const JobProcess& member : members) {
    const auto place = places_.find(member.pid);
    const Counter* counter = place != places_.end() ? place->second : nullptr;
    if (counter != nullptr && counter->unclaimed > 0 &&
        monotonic_now() < counter->rose_at + kKillFollowsCount && member.dying()) {
      suspects_.insert(member.pid);
    }
  }
}

std::optional<OomKill> OuterCgroups::take_kill(const JobProcess& member) {
  const auto place = places_.extract(member.pid);
  const ProcessExit exit = member.exit();
  if (suspects_.erase(member.pid) == 0 || !place || place.mapped() == nullptr ||
      place.mapped()->unclaimed == 0 || exit.status.signal != Signal{SIGKILL} ||
      exit.signalled_by || exit.ended_by_harness) {
    return std::nullopt;
  }
  --place.mapped()->unclaimed;
  return OomKill{place.mapped()->limit};
}

}  // namespace stressrig
