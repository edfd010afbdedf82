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
};

/// From the text of /proc/PID/cgroup and /proc/PID/mountinfo.
std::optional<CgroupPath> locate_cgroup(std::string_view cgroups, std::string_view mounts);

std::optional<CgroupPath> own_cgroup();

/// The least room under the limits of this process's cgroup and those above, if any has one.
std::optional<Bytes> room_under_cgroup_limits();

/// What this process and its children can still take: the host's free memory, or that room.
Bytes available_memory();

}  // namespace stressrig
