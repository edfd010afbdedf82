#pragma once

#include "core/units.h"

namespace stressrig {

/// Moves the calling process into a new mount namespace. An unprivileged user also gets a new user
/// namespace, with the same uid and gid.
void enter_own_mounts();

/// Calls enter_own_mounts, and then mounts an empty tmpfs of `size` on /dev/shm.
void enter_private_shm(Bytes size);

}  // namespace stressrig
