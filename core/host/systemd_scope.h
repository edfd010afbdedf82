#pragma once

// A login's cgroup holds the shell and belongs to root, so it can have no children with memory
// limits. systemd hands out one that can.

#include "core/host/own_cgroup.h"

namespace stressrig {

/// The user-N.slice in which a scope would stand beside `own`. Nothing outside a login, so that a
/// service's or a scheduler's cgroup is never left. Throws if leaving would shed a limit.
std::optional<fs::path> slice_for_scope(const CgroupPath& own);

/// Has systemd move this process into a new scope that is delegated to it, in that slice. systemd
/// removes the scope when it is empty. Throws with the reason if there is none to be had.
void enter_systemd_scope(const fs::path& slice);

}  // namespace stressrig
