#pragma once

#include <memory>
#include <optional>

#include "core/host/memory_group.h"
#include "core/host/own_cgroup.h"
#include "core/host_features.h"

namespace stressrig {

/// This machine, as the agent may use it.
class Host {
 public:
  /// Probes each host feature by trying it. Call remove_leftovers when done.
  Host();

  const HostFeatures& features() const { return features_; }

  void set_no_switch(std::optional<std::string> why) { features_.no_switch = std::move(why); }

  /// A cgroup if the host allows one, and otherwise the user-space enforcer.
  std::unique_ptr<MemoryGroup> make_memory_group() const;

 private:
  HostFeatures features_;
  std::optional<CgroupPath> cgroup_home_;
};

/// The folder for pages shared with the job: /dev/shm if writable, so that writes never block.
fs::path shared_memory_folder();

}  // namespace stressrig
