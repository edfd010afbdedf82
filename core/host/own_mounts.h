#pragma once

#include "core/units.h"

namespace stressrig {

/// Moves the calling process into a mount namespace of its own. An ordinary user gets that inside a
/// user namespace, and keeps their own ids.
void enter_own_mounts();

/// The same, with /dev/shm an empty tmpfs of `size`.
void enter_private_shm(Bytes size);

}  // namespace stressrig
