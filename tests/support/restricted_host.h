#pragma once

#include <optional>
#include <string>

#include "core/named_enum.h"

namespace stressrig::test {

/// Hosts that refuse what stressrig likes best. All but `this_host` deny namespaces, pidfd_getfd
/// and writing to cgroups.
///   container:  as Docker's defaults do, with EPERM and a read-only cgroup file system.
///   old_kernel: as Linux 4.18 does for an ordinary user, with ENOSYS for every later call.
STRESSRIG_NAMED_ENUM(HostKind, this_host, container, old_kernel)

/// Puts the calling process and its descendants on such a host, for good.
void restrict_to(HostKind kind);

}  // namespace stressrig::test
