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
  /// Tries each feature. Call remove_leftovers when done.
  Host();

  const HostFeatures& features() const { return features_; }

  void set_no_switch(std::optional<std::string> why) { features_.no_switch = std::move(why); }

  /// The most faithful kind that the host allows.
  std::unique_ptr<MemoryGroup> make_memory_group() const;

 private:
  HostFeatures features_;
  std::optional<CgroupPath> cgroup_home_;
};

/// Where pages shared with the job go: memory if possible, so that writing to one never waits.
fs::path shared_memory_folder();

}  // namespace stressrig
