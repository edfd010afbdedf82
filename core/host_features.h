#pragma once

#include <optional>
#include <string>

#include "core/named_enum.h"
#include "core/units.h"

namespace stressrig {

STRESSRIG_NAMED_ENUM(MemoryControl, cgroup_v2, cgroup_v1, userspace)

/// The features that a host allows this user. Each was detected by trying it.
struct HostFeatures {
  MemoryControl memory_control = MemoryControl::userspace;
  // Why a feature is unavailable, or nullopt if it is available.
  std::optional<std::string> no_cgroup;
  std::optional<std::string> no_pidfd_getfd;
  std::optional<std::string> no_mount_namespace;
  /// Why faults cannot act on the network between nodes.
  std::optional<std::string> no_switch;
  /// Why faults cannot act on a GPU. GPUs are probed only on request.
  std::optional<std::string> no_gpu;
  /// How to get a cgroup on this kind of host.
  std::optional<std::string> cgroup_advice;

  static void fields(auto& self, auto& field) {
    field("memory_control", self.memory_control);
    field("no_cgroup", self.no_cgroup);
    field("no_pidfd_getfd", self.no_pidfd_getfd);
    field("no_mount_namespace", self.no_mount_namespace);
    field.unless("no_switch", self.no_switch, std::nullopt);
    field.unless("no_gpu", self.no_gpu, std::nullopt);
    field("cgroup_advice", self.cgroup_advice);
  }
};

/// How a host carries out a fault or a limit.
struct Mechanism {
  /// nullopt if the host has no mechanism for it.
  std::optional<std::string> name;
  /// True if stressrig emulates what the kernel would do more faithfully.
  bool emulated = false;
  /// Why no better mechanism is available, and what to ask the administrator for.
  std::optional<std::string> why;
  std::optional<std::string> advice;

  static void fields(auto& self, auto& field) {
    field("mechanism", self.name);
    field("emulated", self.emulated);
    field("why", self.why);
    field("advice", self.advice);
  }
};

inline Mechanism memory_mechanism(const HostFeatures& host) {
  if (host.memory_control != MemoryControl::userspace) return {name_of(host.memory_control)};
  return {.name = name_of(host.memory_control),
          .emulated = true,
          .why = host.no_cgroup,
          .advice = host.cgroup_advice};
}

}  // namespace stressrig
