#pragma once

// A login session's cgroup holds the shell and belongs to root, so it cannot have children with
// memory limits. systemd can provide a delegated scope, which can have them.

#include "core/host/own_cgroup.h"

namespace stressrig {

/// The user-N.slice in which to create a scope to replace `own`. nullopt outside a login session,
/// so that stressrig never leaves a service's or a scheduler's cgroup. Throws if leaving `own`
/// would escape a resource limit.
std::optional<fs::path> slice_for_scope(const CgroupPath& own);

/// Asks systemd to move this process into a new delegated scope in `slice`. systemd removes the
/// scope when it is empty. Throws with the reason on failure.
void enter_systemd_scope(const fs::path& slice);

}  // namespace stressrig
