#pragma once

#include <vector>

#include "core/host.h"
#include "core/process.h"
#include "harness/agent/reporter.h"
#include "injectors/limits.h"

namespace stressrig {

/// Puts the limits of one rank in force, and records each.
class RankLimits {
 public:
  /// `memory` may be null unless one of `all` limits this rank's memory.
  RankLimits(const std::vector<Limit>& all, int rank, MemoryGroup* memory, const HostFeatures& host,
             Reporter& reporter);

  bool empty() const { return limits_.empty(); }

  // The three moments, in order. The first runs in the rank's process, between fork and exec.
  void before_exec() const;
  void after_launch() const;
  void after_first_step(const Process& trainer) const;

 private:
  void set(Resource resource, int64_t value, pid_t pid) const;
  void record(Resource resource, int64_t value) const;
  int64_t usage(Resource resource, const Process& trainer) const;

  std::vector<Limit> limits_;
  int rank_;
  MemoryGroup* memory_;
  const HostFeatures* host_;
  Reporter* reporter_;
};

}  // namespace stressrig
