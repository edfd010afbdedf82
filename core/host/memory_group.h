#pragma once

#include <optional>

#include "core/units.h"

namespace stressrig {

/// A rank's processes, counted and limited together.
class MemoryGroup {
 public:
  MemoryGroup() = default;
  MemoryGroup(const MemoryGroup&) = delete;
  MemoryGroup& operator=(const MemoryGroup&) = delete;
  virtual ~MemoryGroup() = default;

  /// A new member calls enter() after fork, before it allocates: charges do not move. Its parent
  /// calls admit(), which alone serves for a process that the job started. The member's later
  /// descendants belong to the group too.
  virtual void enter() const = 0;
  virtual void admit(int pid) = 0;

  /// What the group holds that cannot be reclaimed.
  virtual Bytes usage() = 0;

  virtual std::optional<Bytes> limit() const = 0;
  virtual void set_limit(std::optional<Bytes> limit) = 0;

  /// Kills so far. A kill is counted before its victim dies.
  virtual int64_t oom_kills() const = 0;

  /// Called often. A group that the kernel does not police does that here.
  virtual void enforce() {}
};

}  // namespace stressrig
