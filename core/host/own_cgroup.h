#pragma once

#include <optional>
#include <string_view>

#include "core/files.h"
#include "core/units.h"

namespace stressrig {

/// A cgroup in the hierarchy that has the memory controller.
struct CgroupPath {
  bool v2 = false;
  fs::path mount;
  fs::path folder;

  fs::path limit_file() const { return folder / (v2 ? "memory.max" : "memory.limit_in_bytes"); }

  /// The memory of this cgroup and its descendants, excluding the reclaimable file cache.
  std::optional<Bytes> usage() const;
  /// The lowest memory limit of this cgroup and its ancestors.
  std::optional<Bytes> least_limit() const;
  /// The number of OOM kills in this cgroup. On v2, `below` includes its descendants. nullopt if
  /// the cgroup no longer exists.
  std::optional<int64_t> oom_kills(bool below) const;
};

/// Finds a process's memory cgroup from the text of /proc/PID/cgroup and /proc/PID/mountinfo.
std::optional<CgroupPath> locate_cgroup(std::string_view cgroups, std::string_view mounts);

std::optional<CgroupPath> own_cgroup();

/// How much more the members of `cgroup` can allocate: the minimum of the host's available memory
/// and the headroom under the limits of `cgroup` and its ancestors.
Bytes available_memory(const std::optional<CgroupPath>& cgroup = own_cgroup());

}  // namespace stressrig
