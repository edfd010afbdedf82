#pragma once

#include <optional>

#include "harness/observe/process_table.h"

namespace stressrig {

/// Ends a hung job for `--end-on-hang`: SIGTERM to all of its processes, and later SIGKILL to those
/// that remain.
class JobEnder {
 public:
  explicit JobEnder(ProcessTable& table) : table_(&table) {}

  /// From now on the job counts as ended. It gets SIGTERM after `delay`.
  void begin(Duration delay);
  bool has_begun() const { return kill_at_.has_value(); }
  /// Call this on every poll.
  void advance();
  /// Call this once the job's top process has exited. A hung rank must not outlive it.
  void finish();

 private:
  void send(int signal) const;

  ProcessTable* table_;
  std::optional<Duration> terminate_at_;
  std::optional<Duration> kill_at_;
};

}  // namespace stressrig
