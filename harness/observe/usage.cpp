#include "harness/observe/usage.h"

#include <sys/resource.h>

#include "core/host/own_cgroup.h"

namespace stressrig {
namespace {

std::optional<int64_t> soft_limit(const Process& process, decltype(RLIMIT_AS) kind) {
  rlimit limit{};
  if (prlimit(process.pid(), kind, nullptr, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return std::nullopt;
  }
  return static_cast<int64_t>(limit.rlim_cur);
}

}  // namespace

std::optional<Sample> sample_of(const Process& trainer, const Progress& progress) {
  const auto memory = trainer.memory();
  const auto open_files = trainer.descriptor_count();
  const auto stat = trainer.stat();
  if (!memory || !stat || stat->dying) return std::nullopt;
  return Sample{.step = progress.step,
                .epoch = progress.epoch,
                .memory = memory->anonymous,
                .address_space = memory->address_space,
                .open_files = open_files,
                .threads = stat->threads};
}

std::optional<ResourceLimits> resource_limits_of(const Process& trainer, MemoryGroup* group,
                                                 const std::optional<CgroupPath>& cgroup) {
  Bytes room = available_memory(cgroup);
  if (const auto limit = group != nullptr ? group->limit() : std::nullopt) {
    room = std::min(room, *limit - group->usage());
  }
  ResourceLimits resource_limits{
      .memory = trainer.memory().value_or(ProcessMemory{}).anonymous + room,
      .open_files = soft_limit(trainer, RLIMIT_NOFILE),
      .threads = soft_limit(trainer, RLIMIT_NPROC)};
  if (const auto limit = soft_limit(trainer, RLIMIT_AS)) {
    resource_limits.address_space = Bytes{*limit};
  }
  return trainer.dying() ? std::nullopt : std::optional(resource_limits);
}

}  // namespace stressrig
