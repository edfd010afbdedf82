#pragma once

#include "harness/commands/watch/feed.h"

namespace stressrig {

/// Lets the recorder read the job's memory where only an ancestor of a process may open that: the
/// job's parent opens it, and passes the descriptor on. Nothing changes in the job.
class MemoryAccess {
 public:
  /// For the parent to wait on.
  int parent_end() const { return sockets_.reader.get(); }
  int recorder_end() const { return sockets_.writer.get(); }

  /// In the parent: answers the requests that have come.
  void serve() const;
  /// In the recorder: a MemoryOpener.
  Fd open(pid_t pid) const;

 private:
  Feed sockets_;
};

}  // namespace stressrig
