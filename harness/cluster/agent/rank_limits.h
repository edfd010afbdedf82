#pragma once

#include <vector>

#include "core/host/memory_group.h"
#include "core/host_features.h"
#include "core/process.h"
#include "harness/cluster/agent/agent_reporter.h"
#include "harness/model/limits.h"

namespace stressrig {

/// Applies the limits of one rank, and records each.
class RankLimits {
 public:
  /// `memory` may be null unless one of `all` limits this rank's memory.
  RankLimits(const std::vector<Limit>& all, int rank, MemoryGroup* memory, const HostFeatures& host,
             AgentReporter& reporter);

  bool empty() const { return limits_.empty(); }

  /// Runs in a process that stressrig starts for the rank, between fork and exec.
  void before_exec() const;
  /// Applies the rlimits to a process that the job started. The process waits during this call.
  void impose_on(pid_t pid) const;
  /// Records the absolute limits, which do not depend on the first step.
  void rank_has_started() const;
  /// Converts each headroom limit to an absolute limit, which later attempts keep.
  void after_first_step(const Process& trainer);

 private:
  void set(Resource resource, int64_t value, pid_t pid) const;
  void record(Resource resource, int64_t value) const;
  int64_t usage(Resource resource, const Process& trainer) const;

  std::vector<Limit> limits_;
  int rank_;
  MemoryGroup* memory_;
  const HostFeatures* host_;
  AgentReporter* reporter_;
};

}  // namespace stressrig
