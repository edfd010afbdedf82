#pragma once

#include "harness/commands/watch/feed.h"

namespace stressrig {

/// Lets the recorder read the job's memory on hosts where only an ancestor may open /proc/PID/mem.
/// The job's parent opens the file and passes the descriptor to the recorder. The job is not
/// affected.
class MemoryAccess {
 public:
  /// The descriptor that the parent polls.
  int parent_end() const { return sockets_.reader.get(); }
  int recorder_end() const { return sockets_.writer.get(); }

  /// Called in the parent. Answers the pending requests.
  void serve() const;
  /// Called in the recorder, as a MemoryOpener.
  Fd open(pid_t pid) const;

 private:
  Feed sockets_;
};

}  // namespace stressrig
