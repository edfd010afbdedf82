#include "harness/cluster/agent/rank_limits.h"

#include <sys/resource.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "core/host/own_mounts.h"

namespace stressrig {

RankLimits::RankLimits(const std::vector<Limit>& all, int rank, MemoryGroup* memory,
                       const HostFeatures& host, AgentReporter& reporter)
    : rank_(rank), memory_(memory), host_(&host), reporter_(&reporter) {
  for (const Limit& limit : all) {
    if (std::ranges::find(limit.ranks, rank) == limit.ranks.end()) continue;
    limits_.push_back(limit);
    if (limit.resource == Resource::memory && !limit.headroom) set(limit.resource, limit.amount, 0);
  }
}

void RankLimits::before_exec() const {
  // Apply in reverse order, so that /dev/shm is mounted before the rlimits that could make the
  // mount fail.
  for (const Limit& limit : std::views::reverse(limits_)) {
    if (limit.resource != Resource::memory && !limit.headroom) set(limit.resource, limit.amount, 0);
  }
}

void RankLimits::impose_on(pid_t pid) const {
  for (const Limit& limit : limits_) {
    const bool is_rlimit =
        limit.resource == Resource::address_space || limit.resource == Resource::open_files;
    if (is_rlimit && !limit.headroom) set(limit.resource, limit.amount, pid);
  }
}

void RankLimits::rank_has_started() const {
  for (const Limit& limit : limits_) {
    if (!limit.headroom) record(limit.resource, limit.amount);
  }
}

void RankLimits::after_first_step(const Process& trainer) {
  for (Limit& limit : limits_) {
    if (!std::exchange(limit.headroom, false)) continue;
    limit.amount += usage(limit.resource, trainer);
    set(limit.resource, limit.amount, trainer.pid());
    record(limit.resource, limit.amount);
  }
}

int64_t RankLimits::usage(Resource resource, const Process& trainer) const {
  if (resource == Resource::memory) return memory_->usage().count;
  if (resource == Resource::open_files) return trainer.descriptor_count().value_or(0);
  return trainer.memory().value_or(ProcessMemory{}).address_space.count;
}

void RankLimits::set(Resource resource, int64_t value, pid_t pid) const {
  if (resource == Resource::memory) {
    memory_->set_limit(Bytes{value});
  } else if (resource == Resource::shm) {
    enter_private_shm(Bytes{value});
  } else {
    const auto kind = resource == Resource::open_files ? RLIMIT_NOFILE : RLIMIT_AS;
    rlimit limit{};
    if (prlimit(pid, kind, nullptr, &limit) != 0 && errno == ESRCH) return;
    limit.rlim_cur = static_cast<rlim_t>(value);
    if (limit.rlim_cur > limit.rlim_max) {
      throw Error("cannot limit {} to {}: this host allows at most {}", name_of(resource), value,
                  limit.rlim_max);
    }
    if (prlimit(pid, kind, &limit, nullptr) != 0 && errno != ESRCH) {
      throw_errno("cannot limit {} to {}", name_of(resource), value);
    }
  }
}

void RankLimits::record(Resource resource, int64_t value) const {
  const Mechanism mechanism = limit_mechanism(resource, *host_);
  reporter_->record({LimitRecord{resource, rank_, reporter_->since_launch(), value,
                                 mechanism.name.value_or(""), mechanism.emulated}});
}

}  // namespace stressrig
