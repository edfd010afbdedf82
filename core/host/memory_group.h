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

  /// A new member calls enter() after fork and before it allocates, because memory that is already
  /// charged does not move to the group. Its parent calls admit(). For a process that the job
  /// started, admit() alone is used. The member's later descendants also belong to the group.
  virtual void enter() const = 0;
  virtual void admit(int pid) = 0;

  /// The group's unreclaimable memory.
  virtual Bytes usage() = 0;

  virtual std::optional<Bytes> limit() const = 0;
  virtual void set_limit(std::optional<Bytes> limit) = 0;

  /// The number of OOM kills so far. A kill is counted before its victim dies.
  virtual int64_t oom_kills() const = 0;

  /// Called frequently. A group without kernel enforcement checks its limit here.
  virtual void enforce() {}
};

}  // namespace stressrig
