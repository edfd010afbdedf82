#pragma once

#include "core/units.h"

namespace stressrig {

/// Moves the calling process into a mount namespace of its own, in which /dev/shm is an empty tmpfs
/// of `size`. An ordinary user gets that inside a user namespace, and keeps their own ids.
void enter_private_shm(Bytes size);

}  // namespace stressrig
