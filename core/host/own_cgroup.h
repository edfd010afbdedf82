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

  /// What it and the cgroups below hold, less the file cache, which the kernel can take back.
  std::optional<Bytes> usage() const;
  /// The lowest of its own limit and those above.
  std::optional<Bytes> least_limit() const;
  /// Kills among its own members; on v2 also among those `below`. Nothing if it has gone.
  std::optional<int64_t> oom_kills(bool below) const;
};

/// From the text of /proc/PID/cgroup and /proc/PID/mountinfo.
std::optional<CgroupPath> locate_cgroup(std::string_view cgroups, std::string_view mounts);

std::optional<CgroupPath> own_cgroup();

/// What the members of `cgroup` can still take: the host's free memory, or the least room under its
/// limit and those above.
Bytes available_memory(const std::optional<CgroupPath>& cgroup = own_cgroup());

}  // namespace stressrig
