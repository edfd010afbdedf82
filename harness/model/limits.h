#pragma once

#include <optional>
#include <vector>

#include "core/host_features.h"
#include "core/named_enum.h"

namespace stressrig {

STRESSRIG_NAMED_ENUM(Resource, memory, address_space, open_files, shm)

/// A permanent resource limit on some ranks. It models the cluster and is not a fault, so the job
/// does not have to reach it.
struct Limit {
  Resource resource = Resource::memory;
  /// Bytes, or descriptors.
  int64_t amount = 0;
  /// `amount` is added to the rank's usage after its first finished step.
  bool headroom = false;
  std::vector<int> ranks;

  static void fields(auto& self, auto& field) {
    field("resource", self.resource);
    field("amount", self.amount);
    field("headroom", self.headroom);
    field("ranks", self.ranks);
  }
};

inline Mechanism limit_mechanism(Resource resource, const HostFeatures& host) {
  if (resource == Resource::memory) return memory_mechanism(host);
  if (resource != Resource::shm) return {"rlimit"};
  if (!host.no_mount_namespace) return {"mount_namespace"};
  return {.why = host.no_mount_namespace,
          .advice =
              "ask for unprivileged user namespaces (user.max_user_namespaces above 0; in a "
              "container, a profile that allows unshare and mount)"};
}

}  // namespace stressrig
